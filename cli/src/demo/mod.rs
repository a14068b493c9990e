//! `ferrocl demo`: builds and runs the example kernel, and says how long each step took.

mod reference;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use ferrocl::{Buffer, Config, Device, Program, Queue};

use crate::Failure;
use crate::terminal::{print, with_progress};

const SOURCE: &str = include_str!("../../../kernels/examples/julia.cl");
/// The kernel is launched again until this much time has passed, to let it reach its final tier.
const WARM_UP: Duration = Duration::from_millis(500);
const MAX_WIDTH: u16 = 8192;

type Pixel = [u8; 4];

#[derive(clap::Args)]
pub struct Options {
    /// Where to write the picture
    #[arg(short, long, default_value = "julia.png")]
    output: PathBuf,
    /// The picture's width in pixels
    #[arg(long, default_value_t = 1280, value_parser = clap::value_parser!(u16).range(16..=i64::from(MAX_WIDTH)))]
    width: u16,
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

pub fn demo(options: &Options) -> Result<(), Failure> {
    let size @ [width, height] = [usize::from(options.width), usize::from(options.width) * 9 / 16];
    let device = Device::new(Config::from_env()?);
    let (queue, picture) = (Queue::new(&device), Buffer::<Pixel>::zeroed(&device, width * height)?);
    let (kernel, build_time) = timed(|| Program::build(&device, SOURCE, "")?.kernel("julia"));
    let kernel = kernel?;
    let draw = || {
        #[allow(unsafe_code)]
        // SAFETY: each work-item writes its own pixel, and touches nothing else.
        let (outcome, time) = timed(|| unsafe { queue.launch(&kernel, size).arg(&picture).run() });
        outcome.map(|()| time)
    };
    let (first_time, best_time) = with_progress("drawing", || -> ferrocl::Result<_> {
        let (start, first_time) = (Instant::now(), draw()?);
        let mut best_time = draw()?;
        while start.elapsed() < WARM_UP {
            best_time = best_time.min(draw()?);
        }
        Ok((first_time, best_time))
    })?;

    let pixels = queue.read(&picture)?;
    let (expected, host_time) = with_progress("checking", || timed(|| reference::picture(width, height)));
    check(&pixels, &expected, width)?;
    let path = options.output.display();
    write_png(options, &pixels, size).map_err(|error| format!("cannot write {path}: {error}"))?;

    let agreement = format!("all {width} x {height} pixels agree with plain Rust");
    let rows = [
        ("device", format!("{}, {} compute units", device.name(), device.compute_units())),
        ("tier", kernel.tier().unwrap_or_default().to_string()),
        ("build", format!("{build_time:.1?}")),
        ("first launch", format!("{first_time:.1?}, with native code generation")),
        ("best launch", format!("{best_time:.1?}")),
        ("host check", format!("{agreement}, which took {host_time:.1?} on one core")),
        ("picture", path.to_string()),
    ];
    Ok(print(&rows.map(|(name, value)| format!("{name:14}{value}\n")).concat())?)
}

/// The kernel's logarithm and cosine may differ from the host's in the last place, which can tip a rounding.
fn check(pixels: &[Pixel], expected: &[Pixel], width: usize) -> Result<(), String> {
    let differ = |(found, wanted): (&Pixel, &Pixel)| found.iter().zip(wanted).any(|(a, b)| a.abs_diff(*b) > 1);
    pixels.iter().zip(expected).position(differ).map_or(Ok(()), |at| {
        Err(format!(
            "pixel ({}, {}) is {:?}, but the host makes it {:?}",
            at % width,
            at / width,
            pixels[at],
            expected[at]
        ))
    })
}

fn write_png(options: &Options, pixels: &[Pixel], [width, height]: [usize; 2]) -> Result<(), png::EncodingError> {
    let mut encoder = png::Encoder::new(std::fs::File::create(&options.output)?, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    writer.finish()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_check_allows_one_step_and_names_a_wrong_pixel() {
        let expected = [[10; 4]; 4];
        assert_eq!(super::check(&[[11; 4]; 4], &expected, 2), Ok(()));
        let wrong = [[10; 4], [10; 4], [10, 8, 10, 10], [10; 4]];
        assert!(super::check(&wrong, &expected, 2).unwrap_err().starts_with("pixel (0, 1) is [10, 8, 10, 10]"));
    }
}
