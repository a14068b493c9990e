typedef struct { char tag; float3 position; short history[3]; } Particle;
typedef struct __attribute__((packed)) { char tag; int number; } Packed;
typedef struct Node { struct Node *next; int number; } Node;

constant int primes[] = {2, 3, 5, 7, 11, 13};
constant int *constant later_primes = &primes[2];
constant Particle particles[] = {{1, (float3)(1, 2, 3), {4, 5, 6}}, {0}, {7, (float3)(8), {9}}};
global int counters[64] = {5, 6};
global int *global counter = counters;

static __attribute__((noinline)) Particle aged(Particle particle, int index) {
    particle.history[index]++;
    return particle;
}

static int read(const int *anywhere) {
    return *anywhere + 100 * (to_local(anywhere) != 0) + 1000 * (to_private(anywhere) != 0);
}

RUN {
    local int shared[32], copied[32];
    global int *first_of_group = counter + 32 * get_group_id(0);
    BEGIN;
    PUT(later_primes[ID % 4]), PUT(counter[ID]++), PUT(counters[ID]);
    Particle young = particles[ID % 3], old = aged(young, ID % 2);
    PUT(young.history[1]), PUT(old.history[1]), PUT_FLOAT(old.position.z), PUT(sizeof old);
    Packed packed[2] = {{1, n}, {2, -n}};
    PUT(packed[ID % 2].number);
    Node last = {0, n}, head = {&last, 1};
    for (Node *node = &head; node; node = node->next) PUT(node->number);
    int cleared[40] = {0};
    cleared[ID % 40] = n;
    PUT(cleared[3]);

    shared[get_local_id(0)] = n;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    PUT(read(&shared[31 - get_local_id(0)])), PUT(read(&n)), PUT(read(counter + ID));
    event_t copy = async_work_group_strided_copy(copied, first_of_group, 16, 2, 0);
    wait_group_events(1, &copy);
    PUT(copied[ID % 16]);
    prefetch(first_of_group, 4);

    float3 three = vload3(1, (float[]){0, 1, 2, x, -x, 5});
    vstore3(three, 0, (global float *)out), out += 3;
    global half *halves = (global half *)(out += 3 - (ulong)(out + 3) / 4 % 4);
    vstore_half(x, 0, halves), vstore_half_rtp(x, 1, halves), vstore_half2_rtz(three.xy, 1, halves);
    vstorea_half3_rtn(three, 1, halves), out += 4;
    PUT_FLOAT(vload_half(1, halves)), PUT4(vload_half4(0, halves)), PUT_FLOAT(vloada_half3(1, halves).y);
}
