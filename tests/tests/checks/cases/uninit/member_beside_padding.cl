// host: buffer records 32 unset; buffer out 16; launch make 2 2 records; launch use 2 2 out records
typedef struct { char tag; long value; } Record;

kernel void make(global Record *records) {
    Record record;
    record.tag = 1;
    if (!FAULTY) record.value = 2;
    records[get_global_id(0)] = record;
}

kernel void use(global long *out, global const Record *records) {
    Record record = records[get_global_id(0)];
    out[get_global_id(0)] = record.tag + record.value; // finds uninit: never written
}
