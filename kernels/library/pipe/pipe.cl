// A pipe is a ring of slots, as in Dmitry Vyukov's bounded queue. A side reserves slots by moving its cursor past them,
// and commits them by passing their turn to the other side. Nothing waits, so lanes in lockstep cannot hang.

// The runtime's `object/pipe.rs` writes the first three fields. All else starts as zeros.
typedef struct {
    uint packet_bytes, capacity;
    // Where the first packet lies, from the start of this structure.
    ulong packets;
    // How many packets have ever been reserved by the writers, and by the readers.
    struct __attribute__((aligned(64))) {
        atomic_ulong position;
    } cursors[2];
    // For each slot, twice the number of laps that it has been through, plus the side whose turn it is.
    atomic_uint turns[];
} ring;

#define WRITERS 0
#define READERS 1

// A reservation holds its number of packets above its first slot.
#define NO_RESERVATION 0
#define COUNT(reservation) ((uint)((reservation) >> 32))
#define FIRST_SLOT(reservation) ((uint)(reservation))

static bool is_within(global ring *ring, ulong reservation)
{
    return COUNT(reservation) <= ring->capacity && FIRST_SLOT(reservation) < ring->capacity;
}

static uint slot_of(global ring *ring, ulong reservation, uint index)
{
    ulong slot = (ulong)FIRST_SLOT(reservation) + index;
    return slot < ring->capacity ? slot : slot - ring->capacity;
}

ulong __reserve_packets(global ring *ring, uint count, uint side)
{
    if (count == 0 || count > ring->capacity)
        return NO_RESERVATION;
    volatile global atomic_ulong *cursor = &ring->cursors[side].position;
    for (ulong position = atomic_load(cursor);;) {
        ulong lap = position / ring->capacity, reservation = (ulong)count << 32 | (position - lap * ring->capacity);
        bool is_ours = true;
        for (uint index = 0; index < count && is_ours; index++) {
            uint slot = slot_of(ring, reservation, index), slot_lap = lap + (slot < FIRST_SLOT(reservation));
            is_ours = atomic_load(&ring->turns[slot]) == 2 * slot_lap + side;
        }
        // Slots that are not ours mean a full or an empty pipe only if nobody has moved the cursor meanwhile.
        ulong expected = position;
        if (atomic_compare_exchange_strong(cursor, &position, expected + (is_ours ? count : 0)))
            return is_ours ? reservation : NO_RESERVATION;
    }
}

// The offset of a reserved packet, or 0 if there is no such packet with room for so many bytes.
ulong __locate_packet(global ring *ring, ulong reservation, uint index, ulong bytes)
{
    if (!is_within(ring, reservation) || index >= COUNT(reservation) || bytes > ring->packet_bytes)
        return 0;
    return ring->packets + (ulong)slot_of(ring, reservation, index) * ring->packet_bytes;
}

void __commit_packets(global ring *ring, ulong reservation)
{
    if (!is_within(ring, reservation))
        return;
    for (uint index = 0; index < COUNT(reservation); index++)
        atomic_fetch_add(&ring->turns[slot_of(ring, reservation, index)], 1);
}

uint __get_pipe_num_packets(global ring *ring)
{
    // In this order, the readers cannot seem to be ahead.
    ulong read = atomic_load(&ring->cursors[READERS].position);
    return min(atomic_load(&ring->cursors[WRITERS].position) - read, (ulong)ring->capacity);
}

uint __get_pipe_max_packets(global ring *ring)
{
    return ring->capacity;
}
