//! The example kernel in plain Rust, operation for operation.

use super::Pixel;

const MAX_STEPS: u16 = 400;
const SAMPLES: usize = 2;

type Complex = [f32; 2];

fn times([a, b]: Complex, [c, d]: Complex) -> Complex {
    [a * c - b * d, a * d + b * c]
}

fn norm([x, y]: Complex) -> f32 {
    x * x + y * y
}

fn shade(mut z: Complex, pixel: f32) -> [f32; 3] {
    let (mut slope, mut steps) = ([1.0, 0.0], 0);
    while steps < MAX_STEPS && norm(z) < 1e4 {
        slope = times(z, slope).map(|part| 2.0 * part);
        let [x, y] = times(z, z);
        (z, steps) = ([x - 0.7885, y + 0.1465], steps + 1);
    }
    let (steepness, radius) = (norm(slope).sqrt(), norm(z).sqrt());
    if steps == MAX_STEPS || !(steepness > 0.0 && steepness < 1e15) {
        return [0.0; 3];
    }

    let height = (f32::from(steps + 4) - radius.ln().log2()).ln();
    let normal = times(z.map(|part| part / radius), [slope[0] / steepness, -slope[1] / steepness]);
    let light = 0.5 + 0.3 * normal[0] + 0.4 * normal[1];
    let gleam = light * light * light * light;
    let distance = radius * radius.ln() / steepness;
    let (groove, fade) = (distance / (distance + 0.15 * pixel), 1.0 / (1.0 + 24.0 * distance));
    [(0.50, 0.48, 2.6), (0.36, 0.30, 3.1), (0.30, 0.24, 3.9)].map(|(mean, swing, phase)| {
        let metal = mean + swing * (2.2 * height + phase).cos();
        (metal * (0.15 + light) + 0.3 * gleam * gleam) * groove * fade * fade
    })
}

pub fn picture(width: usize, height: usize) -> Vec<Pixel> {
    let pixel = 3.2 / width as f32;
    let draw = |index: usize| {
        let corner = [(index % width) as f32 - (width / 2) as f32, (height / 2) as f32 - (index / width) as f32];
        let mut light = [0.0; 3];
        for sample in 0..SAMPLES * SAMPLES {
            let within = [sample % SAMPLES, sample / SAMPLES].map(|step| (step as f32 + 0.5) / SAMPLES as f32);
            let shade = shade([0, 1].map(|axis| (corner[axis] + within[axis]) * pixel), pixel);
            light = [0, 1, 2].map(|channel| light[channel] + shade[channel]);
        }
        let [red, green, blue] = light.map(|sum| (255.0 * (sum / (SAMPLES * SAMPLES) as f32).sqrt()).round() as u8);
        [red, green, blue, 255]
    };
    (0..width * height).map(draw).collect()
}
