// host: buffer data 64; map data write; unmap data; queue second
// repaired: wait
// host: fill data 0 64 // finds race: by the fill command races with the write by the map command
// faulty: finish // finds race: by the fill command races with the write by the unmap command
