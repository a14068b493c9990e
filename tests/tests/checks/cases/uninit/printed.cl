// host: launch run 1 1 3
kernel void run(int n) {
    int half_of_n;
    if (!FAULTY || n % 2 == 0) half_of_n = n / 2;
    printf("%s %d\n", "half:", half_of_n); // finds uninit: is printed
}
