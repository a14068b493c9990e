//! The instructions on pipes.

use std::ptr::null;

use ferrocl_tests::{Client, Owned, cl, made};

use crate::tools::{build, translate};

#[test]
fn each_packet_arrives_once_however_it_is_sent_and_taken() {
    let client = Client::new();
    let program = build(&client, &translate(include_str!("../host/pipes.cl"), "-cl-std=CL2.0 -O2"));
    let [produce, consume, measure] = ["produce", "consume", "measure"].map(|name| client.kernel_named(&program, name));
    let pipe = Owned::memory(made(|code| cl!(clCreatePipe(*client.context, 0, 16, 100, null(), code))).unwrap());
    let (refusals, sizes) = (client.zeroed::<i32>(1), client.zeroed::<u32>(2));
    for way in 0..4 {
        let counts = client.zeroed::<i32>(64);
        client.launch(&produce, &[&pipe, &refusals, &way], &[64], Some(&[32]));
        client.launch(&measure, &[&pipe, &sizes], &[1], None);
        client.launch(&consume, &[&pipe, &counts, &(3 - way)], &[64], Some(&[32]));
        assert_eq!((client.read(&sizes), client.read(&counts)), (vec![64, 100], vec![1; 64]), "way {way}");
    }
}
