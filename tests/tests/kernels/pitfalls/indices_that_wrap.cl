kernel void run(PARAMETERS) {
    local int table[256];
    for (int i = LOCAL_ID; i < 256; i += SIZE) table[i] = i;
    WAIT();
    uint below_zero = get_global_id(0) - three;
    out[ID] = table[(uchar)(ID + 250)] + (table[128 + (char)(ID + 125)] << 8) + (table[below_zero + 4] << 16);
}

static int expected(void) { return (ID + 250) % 256 + (ID + 253) % 256 * 256 + (ID + 1) * 65536; }
