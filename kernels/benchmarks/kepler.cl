// kind: math built-ins
// launch: (1 << 17,), None
// args: out(f64, 1 << 17), uniform(f64, 1 << 17, 0.1, 3), uniform(f64, 1 << 17, 0, 0.8)
kernel void run(global double *true_anomaly, global const double *mean_anomaly, global const double *eccentricity) {
    size_t i = get_global_id(0);
    double mean = mean_anomaly[i], e = eccentricity[i], angle = mean + e / 2;
    for (int step = 0; step < 6; step++) angle -= (angle - e * sin(angle) - mean) / (1 - e * cos(angle));
    true_anomaly[i] = 2 * atan2(sqrt(1 + e) * sin(angle / 2), sqrt(1 - e) * cos(angle / 2));
}
