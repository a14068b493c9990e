kernel void run(PARAMETERS) {
    int sum = 0;
    for (int i = 0; i < three; i++) {
        int list[40] = {7, ID, [38] = 9};
        char text[] = "abc";
        list[(ID + i) % 40] += 100;
        text[i]++;
        for (int j = 0; j < 40; j++) sum += list[j];
        sum += text[0] + text[1] + text[2] + text[three];
    }
    out[ID] = sum;
}

static int expected(void) { return 3 * (116 + ID + 'a' + 'b' + 'c' + 1); }
