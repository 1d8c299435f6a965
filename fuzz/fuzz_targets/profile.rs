//! Fills a panel by calls that the input chooses, then runs both analyses. A panel has no stored form.

#![no_main]

use gridlens::Control;
use gridlens::profile::abnormal::Abnormal;
use gridlens::profile::response::{Baseline, Grade, Method, Options, Response};
use gridlens::profile::{
    Date, DayKind, GroupBy, Order, Panel, Readings, Site, Temperatures, Time, TimedOrder, Weekend,
};

// For its cap on allocations.
use gridlens_fuzz as _;

const SITES: [&str; 4] = ["a", "b", "c", "d"];
const DAYS: u8 = 16;
const FIRST_DAY_MS: i64 = 1_609_718_400_000;
const KW: [f64; 8] = [100.0, 40.0, 0.0, f64::NAN, -7.0, 1e9, 1e-40, 101.0];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let date = |byte: u8| Date::new(2021, 1, 4).unwrap() + i32::from(byte % DAYS);
    let mut panel = Panel::new();
    for (id, capacity_kw) in SITES.into_iter().zip([None, Some(300.0), Some(1e-300), Some(1e300)]) {
        panel.add_site(Site { capacity_kw, ..Site::named(id) }).unwrap();
    }
    // For each site, also a bit for each day on which it read zero.
    let (mut has_exported, mut zero_days) = ([false; SITES.len()], [0_u64; SITES.len()]);
    for &[call, site, a, b, c, d] in input.as_chunks().0.iter().take(64) {
        let one = SITES.get(usize::from(site % 5)).copied();
        // Refusals are fine; what is accepted must be analysed without a fault.
        let _ = match call % 8 {
            0 if call >= 128 => {
                let from = Time::midnight(date(a)) + 15 * i32::from(b);
                let notice = (call >= 192).then(|| from - 20 * i32::from(d));
                panel.add_order(one, TimedOrder { from, to: from + 15 * i32::from(c), notice, required_cut: 0.2 })
            }
            1 if call >= 128 => {
                let hours = (0..2 * i64::from(b)).map(|step| i64::from(a) + step * i64::from(1 + d % 8));
                let times_ms: Vec<i64> = hours.clone().map(|hour| FIRST_DAY_MS + hour * 3_600_000).collect();
                let celsius: Vec<f64> = hours.map(|hour| (hour * i64::from(c) / 50 % 90 - 40) as f64).collect();
                panel.add_weather(None, Temperatures { times_ms: &times_ms, utc_offsets_s: &[], celsius: &celsius })
            }
            0 => panel.add_order(one, Order { first: date(a), last: date(b), required_cut: f64::from(c) / 200.0 }),
            1 => panel.set_day(one, date(a), if b % 2 == 0 { DayKind::Holiday } else { DayKind::Working }),
            2 => Weekend::from_bits(a.into()).and_then(|weekend| panel.set_weekend(one, weekend)),
            3 => {
                panel.forget_before(date(a));
                Ok(())
            }
            _ => {
                let interval_ms = [60, 30, 20, 15][usize::from(call / 8 % 4)] * 60_000;
                let steps = 0..2 * i64::from(b);
                let times_ms: Vec<i64> =
                    steps.map(|step| FIRST_DAY_MS + i64::from(a) * 5_400_000 + step * interval_ms).collect();
                let offset_s = |step: usize| 900 * i32::from(d as i8) - 3600 * i32::from(step > usize::from(site));
                let utc_offsets_s: Vec<i32> = (0..times_ms.len()).map(offset_s).collect();
                let kw: Vec<f64> =
                    (0..times_ms.len()).map(|step| KW[usize::from(c >> (step / 7 % 2 * 3)) % 8]).collect();
                has_exported[usize::from(site % 4)] |= kw.iter().any(|&kw| kw < 0.0);
                for (time_ms, _) in times_ms.iter().zip(&kw).filter(|(_, kw)| **kw == 0.0) {
                    zero_days[usize::from(site % 4)] |= 1 << ((time_ms - FIRST_DAY_MS) / 86_400_000);
                }
                let readings = Readings { times_ms: &times_ms, utc_offsets_s: &utc_offsets_s, kw: &kw, interval_ms };
                panel.add_load(SITES[usize::from(site % 4)], readings)
            }
        };
    }
    let days = date(0)..=date(DAYS - 1);
    let choice = usize::from(input.last().copied().unwrap_or(0));
    let method = if choice % 2 == 0 { Method::Clusters } else { Method::Baseline };
    let (baseline, controls) = (Baseline::ALL[choice / 4 % Baseline::ALL.len()], choice / 2 % 2 == 1);
    let options = Options { method, baseline, controls, ..Options::default() };
    if let Ok(response) = Response::judge(&panel, days.clone(), &options, Control::NONE) {
        // A dead meter never passes for compliance. Some hours of zero are real at a site that often has them.
        for row in response.rows().iter().filter(|row| row.grade == Grade::Full) {
            let may_rest = row.hours < 23.0 && zero_days[row.site].count_ones() >= 3;
            assert!(
                (row.load_kw > 0.0 || has_exported[row.site] || may_rest) && row.baseline_kw > 0.0 && !row.cut.is_nan()
            );
        }
        response.totals(GroupBy::Site).unwrap();
        if let Some(last) = response.rows().len().checked_sub(1) {
            response.trail(&panel, last).unwrap();
        }
    }
    if let Ok(abnormal) = Abnormal::find(&panel, days, &Default::default(), Control::NONE) {
        assert!(abnormal.rows().iter().all(|row| (0.0..=1.0).contains(&row.score) == row.reason.is_verdict()));
    }
});
