use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use ferrocl_codegen::{self as codegen, Variant};

use super::compile::{Failure, MAX_VARIANTS};
use super::*;
use crate::config::{Config, Tier};
use crate::error::error;
use crate::object::{Device, Kernel, Program};

/// It is not for AVX-512, whose first plan may be the widest that there is.
fn kernel(body: &str) -> Kernel {
    let source = format!("kernel void k(global int *x) {{ x[get_global_id(0)]++; {body} }}");
    let device = Device::new(Config { cpu: "avx2".parse().unwrap(), ..Config::default() });
    Program::build(&device, source.as_bytes(), "").program.unwrap().kernel("k").unwrap()
}

fn fastest(kernel: &Kernel, row: u64) -> Variant {
    variant(kernel, kernel.backend_tier(Tier::Wide), row)
}

fn variant(kernel: &Kernel, tier: codegen::Tier, row: u64) -> Variant {
    let (global_size, local_size) = ([4 * row, 1, 1], [row, 1, 1]);
    let range = codegen::NdRange { work_dim: 1, global_offset: [0; 3], global_size, local_size, sub_group_size: 16 };
    let arguments = codegen::Argument::typical(kernel.signature());
    Variant::new(tier, &kernel.entry().footprint, &range, &arguments)
}

#[test]
fn what_the_wide_tier_cannot_take_runs_on_the_vector_tier() {
    let kernel = kernel("");
    let variant = fastest(&kernel, 64);
    let all_but_wide = |variant: &Variant| match variant.tier() {
        codegen::Tier::Wide => Err(Failure { error: error!(OutOfResources, "no such instruction"), may_pass: false }),
        _ => kernel.generate(variant, None),
    };

    let plans = kernel.code_by(&variant, all_but_wide).unwrap();
    assert!(plans.best().plan().width() > 1);
    assert_eq!(kernel.tier(), Some(Tier::Vector));
    assert_eq!(kernel.variants().has_warned.load(Relaxed), variant.tier() == codegen::Tier::Wide);
    assert!(Arc::ptr_eq(&plans, &kernel.code(&variant).unwrap()));
}

#[test]
fn so_does_what_the_quick_tier_cannot() {
    let kernel = kernel("");
    let all_but_quick = |variant: &Variant| match variant.tier() {
        codegen::Tier::Quick => Err(Failure { error: error!(OutOfResources, "no such instruction"), may_pass: false }),
        _ => kernel.generate(variant, None),
    };
    kernel.code_by(&variant(&kernel, codegen::Tier::Quick, 64), all_but_quick).unwrap();
    assert_eq!(kernel.tier(), Some(Tier::Vector));
}

#[test]
fn a_kernel_with_many_shapes_gives_up_only_its_local_size() {
    let kernel = kernel("barrier(CLK_GLOBAL_MEM_FENCE);");
    let shapes = Vec::from_iter((1..=2 * MAX_VARIANTS as u64).map(|rows| fastest(&kernel, 64 * rows)));
    let compiled = Vec::from_iter(shapes.iter().map(|variant| kernel.code(variant).unwrap()));
    assert_eq!(kernel.variants().iter().count(), MAX_VARIANTS + 1);
    assert_eq!(compiled[MAX_VARIANTS].variant, shapes[0].meet(&shapes[1]));
    assert_eq!(compiled[MAX_VARIANTS].best().plan(), compiled[0].best().plan());
}

#[test]
fn a_launch_that_loops_over_large_buffers_looks_long() {
    let (straight, looping) = (kernel(""), kernel("for (int i = 0; x[i]; i++) x[i]++;"));
    let share = Share { work_items: 64, groups: 16, buffer_bytes: 1 << 24 };
    assert!(share.looks_long(&looping.entry().footprint));
    assert!(!share.looks_long(&straight.entry().footprint));
    assert!(!Share { buffer_bytes: 1 << 12, ..share }.looks_long(&looping.entry().footprint));
}

#[test]
fn nested_loops_look_longer_than_loops_in_a_row() {
    let share = Share { work_items: 2_048, groups: 16, buffer_bytes: 0 };
    let looks_long = |body| share.looks_long(&kernel(body).entry().footprint);
    assert!(looks_long("while (x[0]) while (x[1]) x[2]++;"));
    assert!(!looks_long("while (x[0]) x[2]++; while (x[1]) x[2]++;"));
}

#[test]
fn trials_wait_until_they_are_paid_for_and_keep_the_faster_plan() {
    let kernel = kernel("");
    let plans = kernel.code(&fastest(&kernel, 64)).unwrap();
    let run = |time_of: &dyn Fn(usize) -> u64| {
        let plan = plans.take_turn();
        kernel.advance_trials(&plans, Batch { plan, ..batch(time_of(plan)) });
    };
    run(&|_| plans.compile_time);
    assert!(!kernel.variants().has_request.get().load(Acquire) && plans.uncompiled(1).is_some());
    while !plans.is_settled() {
        run(&|plan| if plan == 1 { 1_000_000 } else { 2_000_000 });
    }
    assert_eq!(plans.best().plan(), plans.code(1).unwrap().plan());
}

#[test]
fn no_plan_is_tried_that_lies_beyond_a_clear_loser() {
    let kernel = kernel("");
    let plans = kernel.code(&fastest(&kernel, 64)).unwrap();
    let width = |number| plans.code(number).map(|code| code.plan().width());
    while !plans.is_settled() {
        let plan = plans.take_turn();
        kernel.advance_trials(&plans, Batch { plan, ..batch(100_000_000 / u64::from(width(plan).unwrap())) });
    }
    let widths = Vec::from_iter((0..plans.count()).map(width));
    assert!(widths[1] > widths[0] && widths[2..].iter().all(|width| matches!(width, None | Some(1))), "{widths:?}");
}

const SMALL: Share = Share { work_items: 64, groups: 8, buffer_bytes: 0 };

/// Chooses the code for a launch with rows of this length, whose groups have been measured to take this long.
fn select(kernel: &Kernel, row: u64, share: Share, group_time: Option<u64>) -> Selection {
    kernel.select(share, |_| group_time, |tier| variant(kernel, tier, row)).unwrap()
}

/// Accounts for a batch of one group, and says whether a compile was asked for, once that is over.
fn charge(kernel: &Kernel, Selection { plans, upgrade }: &Selection, batch: Batch) -> bool {
    let before = kernel.variants().count();
    upgrade.as_ref().unwrap().charge(kernel, plans, batch, 1);
    while kernel.variants().has_request.get().load(Acquire) {
        std::thread::yield_now();
    }
    kernel.variants().count() > before
}

fn batch(time: u64) -> Batch {
    Batch { plan: 0, work_items: 64, time, time_to_come: 0, leaves_room: false }
}

fn is_quick(selection: &Selection) -> bool {
    selection.plans.variant.tier() == codegen::Tier::Quick
}

#[test]
fn only_nested_loops_start_with_more_than_plain_quick_code() {
    let is_plain = |body| {
        let kernel = kernel(body);
        select(&kernel, 64, Share { work_items: 1, ..SMALL }, None).plans.variant
            == variant(&kernel, codegen::Tier::Quick, 64)
    };
    assert!(is_plain("while (x[0]--) x[1]++;"));
    assert!(!is_plain("while (x[0]--) while (x[1]--) x[2]++;"));
}

#[test]
fn a_kernel_moves_up_once_it_has_lost_what_that_costs() {
    let kernel = kernel("");
    let launch = select(&kernel, 64, SMALL, None);
    let step = batch(launch.plans.compile_time * 7 / 8);
    assert!(is_quick(&launch));
    assert_eq!([(); 5].map(|()| charge(&kernel, &launch, step)), [false, false, false, false, true]);
    assert!(launch.upgrade.unwrap().newer_code(&kernel).is_some_and(|(_, is_final)| is_final));
    assert!(select(&kernel, 64, SMALL, None).upgrade.is_none());
}

#[test]
fn it_moves_up_sooner_if_the_launch_will_last_or_a_processor_is_idle() {
    let changes: [fn(Batch) -> Batch; 2] =
        [|batch| Batch { time_to_come: 4 * batch.time, ..batch }, |batch| Batch { leaves_room: true, ..batch }];
    for change in changes {
        let kernel = kernel("");
        let launch = select(&kernel, 64, SMALL, None);
        assert!(charge(&kernel, &launch, change(batch(launch.plans.compile_time + 1))));
    }
}

#[test]
fn launches_of_many_shapes_pay_for_one_compile_that_serves_them_all() {
    let kernel = kernel("barrier(CLK_GLOBAL_MEM_FENCE);");
    let launches = [3, 8, 20, 64, 128].map(|row| select(&kernel, row, SMALL, None));
    let step = batch(launches[0].plans.compile_time * 7 / 8);
    assert_eq!(launches.each_ref().map(|launch| charge(&kernel, launch, step)), [false, false, false, false, true]);
    let again = [3, 8, 20, 64, 128].map(|row| select(&kernel, row, SMALL, None));
    assert!(again.iter().all(|launch| !is_quick(launch) && Arc::ptr_eq(&launch.plans, &again[0].plans)));

    // A shape that goes on losing time gets its own.
    assert!(charge(&kernel, &again[1], batch(5 * again[1].plans.compile_time)));
    assert_eq!(select(&kernel, 8, SMALL, None).plans.variant, fastest(&kernel, 8));
}

#[test]
fn long_launches_of_many_shapes_wait_for_few_compiles() {
    let (kernel, large) = (kernel(""), Share { work_items: 1 << 30, ..SMALL });
    let launches = [32, 16, 8, 4, 2, 1, 24, 7].map(|row| select(&kernel, row, large, None));
    assert!(!launches.iter().any(is_quick));
    assert_eq!(kernel.variants().count(), 3);
}

#[test]
fn a_launch_that_has_code_waits_for_better_only_if_one_group_would_take_longer() {
    let kernel = kernel("");
    let compile_time = select(&kernel, 64, SMALL, None).plans.compile_time;
    let large = Share { work_items: 1 << 40, groups: 1 << 30, buffer_bytes: 1 << 40 };
    assert!([None, Some(compile_time)].into_iter().all(|time| is_quick(&select(&kernel, 64, large, time))));
    assert!(!is_quick(&select(&kernel, 64, SMALL, Some(10 * compile_time))));
}

#[test]
fn after_one_long_group_the_next_is_not_run_on_quick_code() {
    let kernel = kernel("");
    let Selection { plans, upgrade } = select(&kernel, 64, SMALL, None);
    let (upgrade, time) = (upgrade.unwrap(), 10 * plans.compile_time);
    upgrade.charge(&kernel, &plans, Batch { time_to_come: time, ..batch(time) }, 1);
    assert!(upgrade.newer_code(&kernel).is_some());
}

#[test]
fn a_compile_holds_up_no_launch_that_needs_other_code() {
    let kernel = kernel("");
    let under_way = fastest(&kernel, 64);
    let _turn = kernel.variants().take_turn(&under_way);
    assert!(is_quick(&select(&kernel, 64, SMALL, None)));
    assert!(kernel.code(&fastest(&kernel, 8)).is_ok());
}

#[test]
fn groups_matter_only_to_a_kernel_that_uses_them_or_may_wait() {
    let depends = |body| kernel(body).depends_on_groups();
    assert!(!depends("int unused = get_local_id(0) + get_local_size(0);"));
    assert!(!depends("for (int i = 0; i < 9; i++) if (!atomic_inc(x)) x[i] = 0;"));
    assert!(depends("x[0] = get_group_id(0);"));
    assert!(depends("local int shared; shared = x[1]; atomic_inc(&shared); x[2] = shared;"));
    assert!(depends("while (!atomic_or(x, 0));"));
}
