//! The translation of each instruction that a function may hold.

use ferrocl_builtins::Sign::{Signed, Unsigned};
use ferrocl_ir::BinaryOp::*;
use ferrocl_ir::Condition::*;
use spirv::Op;

use super::arithmetic::Order::{Given, Swapped};
use super::pipe::PipeOperand::{Number, Packet, Reservation};
use super::{Body, Target};
use crate::error::Result;

pub(super) enum Translation {
    /// The instruction begins with the type and the id of its result, which have been read.
    Value(fn(&mut Body, &Target) -> Result<ferrocl_ir::Value>),
    Effect(fn(&mut Body) -> Result<()>),
}

/// Whether the result may be an array, a structure or an image. Any other instruction would pass a pointer off as one.
pub(super) fn gives_indirect_values(op: Op) -> bool {
    use Op::*;
    matches!(op, Undef | Phi | Select | CopyObject | CopyLogical | FunctionCall | Load | Image)
        || matches!(op, CompositeConstruct | CompositeExtract | CompositeInsert)
        || matches!(op, IAddCarry | ISubBorrow | SMulExtended | UMulExtended | BuildNDRange)
}

pub(super) fn translation(op: Op) -> Option<Translation> {
    use Translation::{Effect, Value};
    Some(match op {
        Op::Nop | Op::SelectionMerge | Op::LifetimeStart | Op::LifetimeStop | Op::AssumeTrueKHR => Effect(|_| Ok(())),
        Op::LoopControlINTEL => Effect(|_| Ok(())),
        Op::Line => Effect(|body| body.unit.span(body.operands).map(|span| body.builder.span = span)),
        Op::NoLine => Effect(|body| {
            body.builder.span = Default::default();
            Ok(())
        }),
        Op::Undef => Value(|body, target| body.undefined(&target.ty)),
        Op::ExpectKHR => Value(|body, _| body.value()),
        Op::ExtInst => Value(|body, target| body.extended_instruction(target)),

        Op::Branch => Effect(|body| body.jump()),
        Op::BranchConditional => Effect(|body| body.branch()),
        Op::Switch => Effect(|body| body.switch()),
        Op::LoopMerge => Effect(|body| body.loop_merge()),
        Op::Unreachable => Effect(|body| body.unreachable()),
        Op::Return => Effect(|body| body.return_nothing()),
        Op::ReturnValue => Effect(|body| body.return_value()),
        Op::Phi => Value(|body, target| body.phi(target)),
        Op::FunctionCall => Value(|body, target| body.call(target)),

        Op::Variable => Value(|body, target| body.variable(target)),
        Op::Load => Value(|body, target| body.load(target)),
        Op::Store => Effect(|body| body.store()),
        Op::CopyMemory => Effect(|body| body.copy_memory()),
        Op::CopyMemorySized => Effect(|body| body.copy_memory_sized()),
        Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
            Value(|body, target| body.access_chain(target))
        }
        Op::PtrDiff => Value(|body, target| body.pointer_difference(target)),
        Op::SizeOf => Value(|body, target| body.size_of(target)),

        Op::CompositeConstruct => Value(|body, target| body.construct(target)),
        Op::CompositeExtract => Value(|body, target| body.extract(target)),
        Op::CompositeInsert => Value(|body, target| body.insert(target)),
        Op::VectorExtractDynamic => Value(|body, target| body.extract_dynamic(target)),
        Op::VectorInsertDynamic => Value(|body, target| body.insert_dynamic(target)),
        Op::VectorShuffle => Value(|body, target| body.shuffle(target)),
        Op::Select => Value(|body, target| body.select(target)),
        Op::CopyObject => Value(|body, target| body.copy_object(target)),
        Op::CopyLogical => Value(|body, target| body.copy_logical(target)),

        Op::SConvert | Op::UConvert | Op::FConvert | Op::SatConvertSToU | Op::SatConvertUToS => {
            Value(|body, target| body.convert(target))
        }
        Op::ConvertSToF | Op::ConvertUToF | Op::ConvertFToS | Op::ConvertFToU => {
            Value(|body, target| body.convert(target))
        }
        Op::Bitcast | Op::PtrCastToGeneric | Op::GenericCastToPtr => Value(|body, target| body.bitcast(target)),
        Op::ConvertPtrToU => Value(|body, target| body.pointer_to_integer(target)),
        Op::ConvertUToPtr => Value(|body, target| body.integer_to_pointer(target)),
        Op::GenericCastToPtrExplicit => Value(|body, target| body.narrow_pointer(target)),
        Op::GenericPtrMemSemantics => Value(|body, target| body.pointer_semantics(target)),

        Op::IAdd => Value(|body, _| body.binary(Add)),
        Op::ISub => Value(|body, _| body.binary(Sub)),
        Op::IMul => Value(|body, _| body.binary(Mul)),
        Op::SDiv => Value(|body, _| body.binary(SDiv)),
        Op::UDiv => Value(|body, _| body.binary(UDiv)),
        Op::SRem => Value(|body, _| body.binary(SRem)),
        Op::UMod => Value(|body, _| body.binary(URem)),
        Op::FAdd => Value(|body, _| body.binary(FAdd)),
        Op::FSub => Value(|body, _| body.binary(FSub)),
        Op::FMul => Value(|body, _| body.binary(FMul)),
        Op::FDiv => Value(|body, _| body.binary(FDiv)),
        Op::FRem => Value(|body, _| body.on_operands("fmod", Signed)),
        Op::SMod => Value(|body, target| body.modulo(target)),
        Op::FMod => Value(|body, target| body.modulo_float(target)),
        Op::SNegate => Value(|body, target| body.negate(target)),
        Op::FNegate => Value(|body, target| body.negate_float(target)),
        Op::VectorTimesScalar => Value(|body, target| body.scale(target)),
        Op::Dot => Value(|body, target| body.dot(target)),
        Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
            Value(|body, target| body.integer_dot(target))
        }
        Op::IAddCarry | Op::ISubBorrow | Op::SMulExtended | Op::UMulExtended => {
            Value(|body, target| body.extended(target))
        }

        Op::BitwiseAnd => Value(|body, _| body.binary(And)),
        Op::BitwiseOr => Value(|body, _| body.binary(Or)),
        Op::BitwiseXor => Value(|body, _| body.binary(Xor)),
        Op::Not => Value(|body, _| body.not(Body::integer)),
        Op::ShiftLeftLogical => Value(|body, _| body.shift(Shl)),
        Op::ShiftRightLogical => Value(|body, _| body.shift(LShr)),
        Op::ShiftRightArithmetic => Value(|body, _| body.shift(AShr)),
        Op::BitCount => Value(|body, target| body.count_bits(target)),
        Op::BitReverse => Value(|body, _| body.on_operands("bit_reverse", Unsigned)),
        Op::BitFieldInsert => Value(|body, _| body.bit_field("bitfield_insert", 2)),
        Op::BitFieldSExtract => Value(|body, _| body.bit_field("bitfield_extract_signed", 1)),
        Op::BitFieldUExtract => Value(|body, _| body.bit_field("bitfield_extract_unsigned", 1)),

        Op::LogicalAnd => Value(|body, _| body.logical(And)),
        Op::LogicalOr => Value(|body, _| body.logical(Or)),
        Op::LogicalNotEqual => Value(|body, _| body.logical(Xor)),
        Op::LogicalEqual => Value(|body, _| body.not(|body| body.logical(Xor))),
        Op::LogicalNot => Value(|body, _| body.not(Body::boolean)),
        Op::Any => Value(|body, _| body.reduce(Or)),
        Op::All => Value(|body, _| body.reduce(And)),

        Op::IEqual | Op::PtrEqual => Value(|body, _| body.compare(Eq, Given)),
        Op::INotEqual | Op::PtrNotEqual => Value(|body, _| body.compare(Ne, Given)),
        Op::SLessThan => Value(|body, _| body.compare(SLt, Given)),
        Op::SLessThanEqual => Value(|body, _| body.compare(SLe, Given)),
        Op::SGreaterThan => Value(|body, _| body.compare(SLt, Swapped)),
        Op::SGreaterThanEqual => Value(|body, _| body.compare(SLe, Swapped)),
        Op::ULessThan => Value(|body, _| body.compare(ULt, Given)),
        Op::ULessThanEqual => Value(|body, _| body.compare(ULe, Given)),
        Op::UGreaterThan => Value(|body, _| body.compare(ULt, Swapped)),
        Op::UGreaterThanEqual => Value(|body, _| body.compare(ULe, Swapped)),
        Op::FOrdLessThan => Value(|body, _| body.compare(FLt, Given)),
        Op::FOrdLessThanEqual => Value(|body, _| body.compare(FLe, Given)),
        Op::FOrdGreaterThan => Value(|body, _| body.compare(FLt, Swapped)),
        Op::FOrdGreaterThanEqual => Value(|body, _| body.compare(FLe, Swapped)),
        Op::FUnordLessThan => Value(|body, _| body.not(|body| body.compare(FLe, Swapped))),
        Op::FUnordLessThanEqual => Value(|body, _| body.not(|body| body.compare(FLt, Swapped))),
        Op::FUnordGreaterThan => Value(|body, _| body.not(|body| body.compare(FLe, Given))),
        Op::FUnordGreaterThanEqual => Value(|body, _| body.not(|body| body.compare(FLt, Given))),
        Op::FOrdEqual => Value(|body, _| body.compare(FEq, Given)),
        Op::FUnordNotEqual => Value(|body, _| body.compare(FNe, Given)),
        Op::FOrdNotEqual | Op::LessOrGreater => Value(|body, _| body.test("islessgreater")),
        Op::FUnordEqual => Value(|body, _| body.not(|body| body.test("islessgreater"))),
        Op::Ordered => Value(|body, _| body.test("isordered")),
        Op::Unordered => Value(|body, _| body.test("isunordered")),
        Op::IsNan => Value(|body, _| body.test("isnan")),
        Op::IsInf => Value(|body, _| body.test("isinf")),
        Op::IsFinite => Value(|body, _| body.test("isfinite")),
        Op::IsNormal => Value(|body, _| body.test("isnormal")),
        Op::SignBitSet => Value(|body, _| body.test("signbit")),

        Op::AtomicLoad => Value(|body, target| body.atomic_load(target)),
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
            Value(|body, target| body.compare_exchange(target))
        }
        Op::AtomicStore => Effect(|body| body.atomic("atomic_store", Signed).map(drop)),
        Op::AtomicFlagClear => Effect(|body| body.atomic("atomic_flag_clear", Signed).map(drop)),
        Op::AtomicFlagTestAndSet => Value(|body, _| body.atomic("atomic_flag_test_and_set", Signed)),
        Op::AtomicExchange => Value(|body, _| body.atomic("atomic_xchg", Signed)),
        Op::AtomicIIncrement => Value(|body, _| body.atomic_update("add", Signed)),
        Op::AtomicIDecrement => Value(|body, _| body.atomic_update("sub", Signed)),
        Op::AtomicIAdd => Value(|body, _| body.atomic_update("add", Signed)),
        Op::AtomicISub => Value(|body, _| body.atomic_update("sub", Signed)),
        Op::AtomicSMin => Value(|body, _| body.atomic_update("min", Signed)),
        Op::AtomicSMax => Value(|body, _| body.atomic_update("max", Signed)),
        Op::AtomicUMin => Value(|body, _| body.atomic_update("min", Unsigned)),
        Op::AtomicUMax => Value(|body, _| body.atomic_update("max", Unsigned)),
        Op::AtomicFAddEXT => Value(|body, _| body.atomic_on_floats("atomic_fetch_add")),
        Op::AtomicFMinEXT => Value(|body, _| body.atomic_on_floats("atomic_fetch_min")),
        Op::AtomicFMaxEXT => Value(|body, _| body.atomic_on_floats("atomic_fetch_max")),
        Op::AtomicAnd => Value(|body, _| body.atomic_update("and", Signed)),
        Op::AtomicOr => Value(|body, _| body.atomic_update("or", Signed)),
        Op::AtomicXor => Value(|body, _| body.atomic_update("xor", Signed)),
        Op::ControlBarrier => Effect(|body| body.control_barrier()),
        Op::MemoryBarrier => Effect(|body| body.memory_barrier()),
        Op::ReadClockKHR => Value(|body, target| body.read_clock(target)),

        Op::SampledImage => Value(|body, target| body.sampled_image(target)),
        Op::Image => Value(|body, target| body.image_of_pair(target)),
        Op::ImageSampleExplicitLod => Value(|body, target| body.sample(target)),
        Op::ImageRead | Op::ImageFetch => Value(|body, target| body.read_image(target)),
        Op::ImageWrite => Effect(|body| body.write_image()),
        Op::ImageQuerySize | Op::ImageQuerySizeLod => Value(|body, target| body.image_size(target)),
        Op::ImageQueryOrder => Value(|body, target| body.image_channel_order(target)),
        Op::ImageQueryFormat => Value(|body, target| body.image_channel_type(target)),
        Op::ImageQueryLevels => Value(|body, target| Ok(body.builder.constant(target.ty.ir, 1))),

        Op::ReadPipe => Value(|body, _| body.on_pipe("read_pipe", &[Packet])),
        Op::WritePipe => Value(|body, _| body.on_pipe("write_pipe", &[Packet])),
        Op::ReservedReadPipe => Value(|body, _| body.on_pipe("read_pipe", &[Reservation, Number, Packet])),
        Op::ReservedWritePipe => Value(|body, _| body.on_pipe("write_pipe", &[Reservation, Number, Packet])),
        Op::ReserveReadPipePackets => Value(|body, _| body.on_pipe("reserve_read_pipe", &[Number])),
        Op::ReserveWritePipePackets => Value(|body, _| body.on_pipe("reserve_write_pipe", &[Number])),
        Op::CommitReadPipe => Effect(|body| body.on_pipe("commit_read_pipe", &[Reservation]).map(drop)),
        Op::CommitWritePipe => Effect(|body| body.on_pipe("commit_write_pipe", &[Reservation]).map(drop)),
        Op::GroupReserveReadPipePackets => Value(|body, _| body.on_pipe_as_group("reserve_read_pipe", Number)),
        Op::GroupReserveWritePipePackets => Value(|body, _| body.on_pipe_as_group("reserve_write_pipe", Number)),
        Op::GroupCommitReadPipe => Effect(|body| body.on_pipe_as_group("commit_read_pipe", Reservation).map(drop)),
        Op::GroupCommitWritePipe => Effect(|body| body.on_pipe_as_group("commit_write_pipe", Reservation).map(drop)),
        Op::GetNumPipePackets => Value(|body, _| body.on_pipe("get_pipe_num_packets", &[])),
        Op::GetMaxPipePackets => Value(|body, _| body.on_pipe("get_pipe_max_packets", &[])),
        Op::IsValidReserveId => Value(|body, _| body.on_operands("is_valid_reserve_id", Unsigned)),

        Op::EnqueueKernel => Value(|body, _| body.enqueue_kernel()),
        Op::EnqueueMarker => Value(|body, _| body.enqueue_marker()),
        Op::BuildNDRange => Value(|body, target| body.build_range(target)),
        Op::GetDefaultQueue => Value(|body, _| body.on_operands("get_default_queue", Unsigned)),
        Op::CreateUserEvent => Value(|body, _| body.on_operands("create_user_event", Unsigned)),
        Op::IsValidEvent => Value(|body, _| body.on_operands("is_valid_event", Unsigned)),
        Op::RetainEvent => Effect(|body| body.on_operands("retain_event", Unsigned).map(drop)),
        Op::ReleaseEvent => Effect(|body| body.on_operands("release_event", Unsigned).map(drop)),
        Op::SetUserEventStatus => Effect(|body| body.on_operands("set_user_event_status", Signed).map(drop)),
        Op::CaptureEventProfilingInfo => Effect(|body| body.capture_profiling_info()),
        Op::GetKernelWorkGroupSize => Value(|body, _| body.about_block("get_kernel_work_group_size", None)),
        Op::GetKernelPreferredWorkGroupSizeMultiple => {
            Value(|body, _| body.about_block("get_kernel_preferred_work_group_size_multiple", None))
        }
        Op::GetKernelMaxNumSubgroups => Value(|body, _| body.about_block("__get_kernel_max_num_sub_groups", None)),
        Op::GetKernelLocalSizeForSubgroupCount => Value(|body, _| body.local_size_for_sub_group_count()),
        Op::GetKernelNDrangeSubGroupCount => {
            Value(|body, _| body.about_launch("get_kernel_sub_group_count_for_ndrange"))
        }
        Op::GetKernelNDrangeMaxSubGroupSize => {
            Value(|body, _| body.about_launch("get_kernel_max_sub_group_size_for_ndrange"))
        }

        Op::GroupAsyncCopy => Value(|body, target| body.copy_asynchronously(target)),
        Op::GroupWaitEvents => Effect(|body| body.wait_for_copies()),
        Op::GroupBroadcast => Value(|body, target| body.broadcast(target)),
        Op::GroupAll => Value(|body, target| body.of_group(target, "all")),
        Op::GroupAny => Value(|body, target| body.of_group(target, "any")),
        Op::GroupIAdd | Op::GroupFAdd => Value(|body, _| body.combine("add", Signed)),
        Op::GroupSMin | Op::GroupFMin => Value(|body, _| body.combine("min", Signed)),
        Op::GroupSMax | Op::GroupFMax => Value(|body, _| body.combine("max", Signed)),
        Op::GroupUMin => Value(|body, _| body.combine("min", Unsigned)),
        Op::GroupUMax => Value(|body, _| body.combine("max", Unsigned)),

        Op::GroupNonUniformElect => Value(|body, target| body.of_sub_group(target, "elect")),
        Op::GroupNonUniformAll => Value(|body, target| body.of_sub_group(target, "non_uniform_all")),
        Op::GroupNonUniformAny => Value(|body, target| body.of_sub_group(target, "non_uniform_any")),
        Op::GroupNonUniformAllEqual => Value(|body, target| body.of_sub_group(target, "non_uniform_all_equal")),
        Op::GroupNonUniformBroadcast => Value(|body, target| body.of_sub_group(target, "non_uniform_broadcast")),
        Op::GroupNonUniformBroadcastFirst => Value(|body, target| body.of_sub_group(target, "broadcast_first")),
        Op::GroupNonUniformBallot => Value(|body, target| body.of_sub_group(target, "ballot")),
        Op::GroupNonUniformInverseBallot => Value(|body, target| body.of_sub_group(target, "inverse_ballot")),
        Op::GroupNonUniformBallotBitExtract => Value(|body, target| body.of_sub_group(target, "ballot_bit_extract")),
        Op::GroupNonUniformBallotFindLSB => Value(|body, target| body.of_sub_group(target, "ballot_find_lsb")),
        Op::GroupNonUniformBallotFindMSB => Value(|body, target| body.of_sub_group(target, "ballot_find_msb")),
        Op::GroupNonUniformShuffle => Value(|body, target| body.of_sub_group(target, "shuffle")),
        Op::GroupNonUniformShuffleXor => Value(|body, target| body.of_sub_group(target, "shuffle_xor")),
        Op::GroupNonUniformShuffleUp => Value(|body, target| body.of_sub_group(target, "shuffle_up")),
        Op::GroupNonUniformShuffleDown => Value(|body, target| body.of_sub_group(target, "shuffle_down")),
        Op::GroupNonUniformBallotBitCount => Value(|body, target| body.count_ballot(target)),
        Op::GroupNonUniformRotateKHR => Value(|body, target| body.rotate(target)),
        Op::GroupNonUniformIAdd | Op::GroupNonUniformFAdd => {
            Value(|body, target| body.combine_active(target, "add", Signed))
        }
        Op::GroupNonUniformSMin | Op::GroupNonUniformFMin => {
            Value(|body, target| body.combine_active(target, "min", Signed))
        }
        Op::GroupNonUniformSMax | Op::GroupNonUniformFMax => {
            Value(|body, target| body.combine_active(target, "max", Signed))
        }
        Op::GroupNonUniformUMin => Value(|body, target| body.combine_active(target, "min", Unsigned)),
        Op::GroupNonUniformUMax => Value(|body, target| body.combine_active(target, "max", Unsigned)),
        Op::GroupNonUniformIMul | Op::GroupNonUniformFMul => {
            Value(|body, target| body.combine_active(target, "mul", Signed))
        }
        Op::GroupNonUniformBitwiseAnd => Value(|body, target| body.combine_active(target, "and", Signed)),
        Op::GroupNonUniformBitwiseOr => Value(|body, target| body.combine_active(target, "or", Signed)),
        Op::GroupNonUniformBitwiseXor => Value(|body, target| body.combine_active(target, "xor", Signed)),
        Op::GroupNonUniformLogicalAnd => Value(|body, target| body.combine_active(target, "logical_and", Signed)),
        Op::GroupNonUniformLogicalOr => Value(|body, target| body.combine_active(target, "logical_or", Signed)),
        Op::GroupNonUniformLogicalXor => Value(|body, target| body.combine_active(target, "logical_xor", Signed)),

        Op::SubgroupShuffleINTEL => Value(|body, _| body.intel_shuffle("intel_sub_group_shuffle", 1)),
        Op::SubgroupShuffleXorINTEL => Value(|body, _| body.intel_shuffle("intel_sub_group_shuffle_xor", 1)),
        Op::SubgroupShuffleDownINTEL => Value(|body, _| body.intel_shuffle("intel_sub_group_shuffle_down", 2)),
        Op::SubgroupShuffleUpINTEL => Value(|body, _| body.intel_shuffle("intel_sub_group_shuffle_up", 2)),
        Op::SubgroupBlockReadINTEL | Op::SubgroupImageBlockReadINTEL => Value(|body, target| body.read_block(target)),
        Op::SubgroupBlockWriteINTEL | Op::SubgroupImageBlockWriteINTEL => Effect(|body| body.write_block()),
        _ => return None,
    })
}
