//! Moving lanes about, and reducing masks.

use ferrocl_ir::{Op, Scalar, Type, Value};

use super::{check, check_types, scalars};

#[test]
fn building_extracting_and_inserting() {
    check_types(scalars().chain([Scalar::Bool]), |case, ty| {
        let lanes: Vec<Value> = (0..ty.lanes).map(|_| case.any_operand(ty.lane())).collect();
        let built = case.builder.emit(Op::Build, &lanes, ty);
        case.output(built);
        for lane in [0, ty.lanes / 3, ty.lanes / 2, ty.lanes - 1] {
            let (vector, x) = (case.any_operand(ty), case.any_operand(ty.lane()));
            let (old, new) = (case.builder.extract(vector, lane), case.builder.insert(vector, lane, x));
            case.output(old);
            case.output(new);
        }
    });
}

#[test]
fn arbitrary_shuffles() {
    check_types(scalars().chain([Scalar::Bool]), |case, ty| {
        for length in [2, 3, 8, ty.lanes, ty.lanes, 2 * ty.lanes].into_iter().filter(|_| ty.is_vector()) {
            let (x, y) = (case.input(ty), case.any_operand(ty));
            let range = usize::from(ty.lanes) * case.random.choose(&[1, 2]);
            let lanes: Vec<u16> = (0..length).map(|_| case.random.below(range) as u16).collect();
            let shuffled = case.builder.shuffle(x, y, &lanes);
            case.output(shuffled);
        }
    });
}

#[test]
fn shuffles_of_structures() {
    for scalar in [Scalar::Bool, Scalar::I8, Scalar::I16, Scalar::F32, Scalar::I64] {
        for (fields, width) in [(2, 4), (2, 32), (3, 16), (4, 4), (4, 8), (4, 16), (4, 64), (8, 16)] {
            check(u64::from(fields * width), 3, |case| {
                let x = case.input(Type::new(scalar, fields * width));
                let field = |field| (0..width).map(|at| at * fields + field).collect::<Vec<u16>>();
                let interleaved = (0..fields * width).map(|at| at % fields * width + at / fields).collect();
                let repeated = (0..fields * width).map(|at| at / fields).collect();
                let middle = (width..2 * width).collect();
                for lanes in (0..fields).map(field).chain([interleaved, repeated, middle]) {
                    let shuffled = case.builder.shuffle(x, x, &lanes);
                    case.output(shuffled);
                }
            });
        }
    }
}

#[test]
fn mask_reductions() {
    for lanes in [1, 2, 3, 4, 7, 8, 16, 24, 32, 64, 100] {
        check(lanes.into(), 40, |case| {
            for kind in [0, 0, 0, 0, 0, 0, 1, 3] {
                let mask = case.operand(Type::new(Scalar::Bool, lanes), kind);
                let mask = if case.random.below(2) == 0 { mask } else { case.builder.not(mask) };
                let bits = (lanes <= 64).then_some((Op::MaskBits, Type::I64));
                for (op, ty) in [(Op::Any, Type::BOOL), (Op::All, Type::BOOL)].into_iter().chain(bits) {
                    let reduced = case.builder.emit(op, &[mask], ty);
                    case.output(reduced);
                }
            }
        });
    }
}
