// kind: barriers
// launch: (2048, 1024), (32, 8)
// args: out(u8, 2048 * 1024), integers(u8, 2048 * 1024, 2), i32(2048), i32(1024)
kernel void run(global uchar *next, global const uchar *board, int width, int height) {
    local uchar tile[10][34];
    int x = get_local_id(0), y = get_local_id(1), left = get_group_id(0) * 32 - 1, top = get_group_id(1) * 8 - 1;
    for (int row = y; row < 10; row += 8)
        for (int column = x; column < 34; column += 32)
            tile[row][column] = board[(top + row + height) % height * width + (left + column + width) % width];
    barrier(CLK_LOCAL_MEM_FENCE);
    int alive = 0;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++) alive += tile[y + row][x + column];
    next[get_global_id(1) * width + get_global_id(0)] = alive == 3 || (alive == 4 && tile[y + 1][x + 1]);
}
