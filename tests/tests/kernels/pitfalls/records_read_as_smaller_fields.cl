kernel void run(PARAMETERS) {
    local uint records[4 * 67];
    local uint *own = records + 4 * LOCAL_ID;
    local uchar *bytes = (local uchar *)own;
    own[0] = own[2] = 0;
    WAIT();
    own[0] = LOCAL_ID + 7;
    int before = bytes[8];
    own[1] = three;
    out[ID] = before + bytes[0] + bytes[1] + bytes[2] + bytes[9] + bytes[10] + bytes[11] + bytes[3];
}

static int expected(void) { return LOCAL_ID + 7; }
