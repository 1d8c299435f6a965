//! The one rule that matches a model's names to a caller's.

use gridlens::base::Names;
use gridlens::base::names::{Heading, find};

fn positions(own: &[&str], given: &[&str]) -> Result<Vec<usize>, String> {
    Names::new(own, "column").unwrap().positions_in(given, "column").map_err(|error| error.to_string())
}

#[test]
fn a_column_is_found_however_an_export_spells_it() {
    for (own, given) in [
        ("oil_temp", " Oil Temp "),
        ("oil_temp", "ＯＩＬ－ＴＥＭＰ"),
        ("température", "tempe\u{301}rature"),
        ("CO₂", "co2"),
        ("油温(℃)", "油温（℃）"),
        ("oil temp (°C)", "oil_temp"),
        ("oil temp", "oil_temp [°C]"),
        ("load (kW)", "Load [KW]"),
        ("load (kW)", "load_kw"),
        ("%", "％"),
    ] {
        assert_eq!(positions(&[own], &["", "other", given, "#"]), Ok(vec![2]), "{own} and {given}");
        assert_eq!(find(own, &["other", given]), Some(1));
    }
}

#[test]
fn milli_is_not_mega() {
    for (own, given) in [
        ("p (mW)", "p (MW)"),
        ("p (mW)", "P [mw]"),
        ("e (MWh)", "e (mWh)"),
        ("u (mV)", "u (MV)"),
        ("p (MPa)", "p (mPa)"),
    ] {
        assert!(positions(&[own], &[given]).unwrap_err().contains("but the model learned it in"), "{own} and {given}");
    }
    for (own, given) in [("p_mW", "p_MW"), ("p (mW)", "p_MW"), ("p_MW", "P mW")] {
        assert_eq!(find(own, &[given]), None, "{own} and {given}");
    }
    assert_eq!(positions(&["p (mW)", "p (MW)"], &["P [MW]", "P [mW]"]), Ok(vec![1, 0]));
    for (own, given) in
        [("p (MW)", "p (mw)"), ("i (mA)", "I (MA)"), ("p (kW)", "p (kilowatts)"), ("q (Mvar)", "q (MVAR)")]
    {
        assert_eq!(find(own, &[given]), Some(0), "{own} and {given}");
    }
}

#[test]
fn a_closer_match_comes_first_and_no_column_serves_twice() {
    assert_eq!(positions(&["dc+", "dc-"], &["DC-", "dc", "DC+"]), Ok(vec![2, 0]));
    assert_eq!(positions(&["p (kW)", "p (W)"], &["P [W]", "p", "P [kW]"]), Ok(vec![2, 0]));
    assert!(positions(&["t1.1", "t11"], &["t1.1", "other"]).unwrap_err().starts_with("missing column: \"t11\""));
    assert!(positions(&["a_b"], &["a b", "a-b"]).unwrap_err().contains("ambiguous"));
    assert!(positions(&["a_b", "a.b"], &["a b"]).unwrap_err().contains("ambiguous"));
    assert_eq!(find("a_b", &["a b", "a-b"]), None);
}

#[test]
fn another_unit_or_another_word_in_brackets_is_another_column() {
    let refusal = r#"column "load (W)" is in W, but the model learned it in kW"#;
    assert_eq!(positions(&["load (kW)"], &["load (W)"]).unwrap_err(), refusal);
    assert!(positions(&["speed (m/s)"], &["speed (ms)"]).is_err());
    assert!(positions(&["temp"], &["temp (outlet)"]).unwrap_err().starts_with("missing"));
    assert!(positions(&["%"], &["#", ""]).unwrap_err().starts_with("missing"));

    let own = Names::new(&["load (kW)"], "column").unwrap();
    let over_a_unit = |unit| own.positions_among(&[Heading { name: "load", unit: Some(unit) }], "column");
    assert!(over_a_unit("kW").is_ok() && over_a_unit("W").is_err());
}

#[test]
fn labels_keep_their_punctuation() {
    let classes = Names::new(&["-1", "Door open"], "class").unwrap();
    assert_eq!(classes.label_positions_in(&["ＤＯＯＲ  open.", "-1"], "class").unwrap(), [1, 0]);
    assert!(classes.label_positions_in(&["Door open", "1"], "class").is_err());
}
