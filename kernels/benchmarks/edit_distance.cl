// kind: integer
// launch: (1 << 14,), None
// args: out(i32, 1 << 14), integers(u8, 24 << 14, 4), integers(u8, 24, 4)
#define LENGTH 24
kernel void run(global int *distances, global const uchar *words, constant uchar *pattern) {
    global const uchar *word = words + get_global_id(0) * LENGTH;
    int row[LENGTH + 1];
    for (int j = 0; j <= LENGTH; j++) row[j] = j;
    for (int i = 0; i < LENGTH; i++) {
        int diagonal = row[0]++;
        uchar letter = word[i];
        for (int j = 1; j <= LENGTH; j++) {
            int best = min(diagonal + (letter != pattern[j - 1]), min(row[j], row[j - 1]) + 1);
            diagonal = row[j];
            row[j] = best;
        }
    }
    distances[get_global_id(0)] = row[LENGTH];
}
