use heapscan::simd::Backend;

#[test]
fn the_list_runs_from_portable_to_the_detected_one() {
    assert_eq!(Backend::available().next(), Some(Backend::PORTABLE));
    assert_eq!(Backend::available().last(), Some(Backend::detect()));
}

#[cfg(target_arch = "x86_64")]
#[test]
fn detection_agrees_with_std() {
    use std::is_x86_feature_detected as has;
    let avx2 = has!("avx2") && has!("bmi1") && has!("bmi2") && has!("popcnt");
    assert_eq!(Backend::avx2().is_some(), avx2);
    assert_eq!(Backend::detect().name(), if avx2 { c"avx2" } else { c"portable" });
}

#[cfg(not(target_arch = "x86_64"))]
#[test]
fn other_architectures_have_no_avx2() {
    assert_eq!(Backend::avx2(), None);
}

#[test]
fn exactly_64_bit_arm_has_neon() {
    assert_eq!(Backend::neon().is_some(), cfg!(target_arch = "aarch64"));
    assert_eq!(Backend::detect().name() == c"neon", cfg!(target_arch = "aarch64"));
}
