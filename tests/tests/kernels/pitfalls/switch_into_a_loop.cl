kernel void run(PARAMETERS) {
    int count = ID + 1, rounds = (count + 2) / 3, x = 0;
    switch (count % three) {
    case 0: do { x++;
    case 2:      x++;
    case 1:      x++;
            } while (--rounds > 0);
    }
    out[ID] = x;
}

static int expected(void) { return ID + 1; }
