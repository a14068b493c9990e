// host: buffer a 64; buffer b 64; queue unordered; fill a 0 64
// repaired: after
// host: copy a b // finds race: by the fill command races with the read by the copy command
