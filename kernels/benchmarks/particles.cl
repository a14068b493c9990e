// kind: streaming
// launch: (1 << 19,), None
// args: out(f32, 6 << 19), uniform(f32, 6 << 19, -1, 1), f32(0.05)
// outliers: 0.0001
typedef struct { float x, y, z; } Vector;
typedef struct { Vector position, velocity; } Particle;
kernel void run(global Particle *next, global const Particle *now, float step) {
    Particle p = now[get_global_id(0)];
    p.velocity.z -= 9.81f * step;
    p.position.x += step * p.velocity.x;
    p.position.y += step * p.velocity.y;
    p.position.z += step * p.velocity.z;
    if (p.position.z < -1) p.position.z = -2 - p.position.z, p.velocity.z *= -0.8f;
    next[get_global_id(0)] = p;
}
