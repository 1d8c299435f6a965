//! Which columns are learned, and how rows line up in scoring.

use anyhow::Result;
use gridlens::base::Names;

use super::{known, options, refused, saved};
use crate::{FeatureStream, Features};

fn pick(text: &str, words: &str, label: Option<&str>) -> Result<Features> {
    Features::pick(saved(text).path(), &options(words), label)
}

/// Twenty rows under `header`.
fn table(header: &str, row: impl Fn(usize) -> String) -> String {
    (0..20).fold(format!("{header}\n"), |text, n| text + &row(n) + "\n")
}

/// Each row's carried cells and values.
fn stream(text: &str, names: &[&str]) -> Result<Vec<(String, Vec<Option<f64>>)>> {
    let file = saved(text);
    let mut input = FeatureStream::open(file.path(), &options(""), &Names::new(names, "column")?)?;
    let mut rows = Vec::new();
    while input.next_chunk()? {
        for (at, row) in input.rows().outer_iter().enumerate() {
            rows.push((input.carried(at).collect::<Vec<_>>().join("|"), known(row)));
        }
    }
    Ok(rows)
}

#[test]
fn ids_times_and_text_are_never_learned() {
    let header = ",pile_id,deviceId,k,code,timestamp,seen,note,volts,spare";
    let text = table(header, |n| {
        format!("{},{},7,{},00{n},{},2021-03-10 00:{n:02},ok,{n}.5,", 3 * n, n % 3, (7 * n) % 20 + 1, 1_600_000_000 + n)
    });
    assert_eq!(pick(&text, "", None).unwrap().names, ["volts"]);
    assert_eq!(pick(&text, "--columns K,volts", None).unwrap().rows.row(1).to_vec(), [8.0, 1.5]);
}

#[test]
fn measurements_that_resemble_ids_or_times_are_learned() {
    let names = ["Id", "trip time", "time (ms)", "T", "register", "grid", "type", "门禁信号", "tripped"];
    let text =
        table(&names.join(","), |n| format!("{n}.25,{},5,20,{},3,{},12,{}", n * n, 1_000_000_000 + n, n % 3, n > 9));
    assert_eq!(pick(&text, "", None).unwrap().names, names);
    assert_eq!(pick(&text, "--ignore grid,type", None).unwrap().names.len(), 7);
}

#[test]
fn a_stray_word_is_an_error_wherever_it_stands() {
    for (header, rest) in [("x", ""), ("x,note", ",ok"), ("x,y", ",1.5")] {
        for stray in [0, 1, 19] {
            let text = table(header, |n| if n == stray { format!("oops{rest}") } else { format!("{n}.5{rest}") });
            refused(pick(&text, "", None), &[&format!("line {}", stray + 2), "oops"]);
        }
    }
}

#[test]
fn a_column_of_dressed_up_numbers_is_not_passed_over_as_text() {
    for cell in ["<0.5", "1,5"] {
        let text = table("x;y", |n| format!("{n}.5;{}", if n == 0 { "0.5" } else { cell }));
        refused(pick(&text, "", None), &["\"y\"", "--ignore"]);
    }
}

#[test]
fn labels_stay_text_and_must_be_present() {
    let features = pick("x,Fault\n1.5,None\n2.5,007\n\n3.5,1.0\n", "", Some("fault")).unwrap();
    assert_eq!(features.labels, ["None", "007", "1"].map(Into::into));
    refused(pick("x,fault\n1.5,a\n2.5,\n", "", Some("fault")), &["line 3", "missing label"]);
    refused(pick("x,fault\n", "", Some("fault")), &["no rows"]);
}

#[test]
fn tables_without_names_lose_no_row() {
    assert_eq!(pick("1.5,2.5\n3.5,4.5\n", "", None).unwrap().rows.nrows(), 2);
    assert_eq!(pick("0,1\n1.5,2.5\n3.5,4.5\n", "", None).unwrap().names, ["0", "1"]);
    assert_eq!(known(&pick("x\n1,5\n2,25\n3\n", "", None).unwrap().rows), [Some(1.5), Some(2.25), Some(3.0)]);
}

#[test]
fn scoring_binds_by_name_and_carries_the_rest_as_typed() {
    let rows = stream("B ;id;a (V);note\n2,5;00123;1;=1+1\n", &["a", "b"]).unwrap();
    assert_eq!(rows, [("00123|=1+1".to_owned(), vec![Some(1.0), Some(2.5)])]);
    refused(stream("a,c\n1,2\n", &["a", "b"]), &["\"b\"", "\"a\", \"c\""]);
    refused(stream("p (W)\n1\n", &["p (kW)"]), &["in W", "in kW"]);
}

#[test]
fn a_percent_sign_divides_by_a_hundred_unless_the_header_counts_in_percent() {
    let rows = stream("share,thd_pct,load (%)\n50%,2.5 %,80%\n", &["share", "thd_pct", "load"]).unwrap();
    assert_eq!(rows[0].1, [Some(0.5), Some(2.5), Some(80.0)]);
}

#[test]
fn an_empty_row_keeps_its_place_unless_an_id_ties_rows_to_results() {
    let values = |text, names| stream(text, names).unwrap().into_iter().map(|(_, row)| row[0]).collect::<Vec<_>>();
    assert_eq!(values("x\n1\n\n3\n\n", &["x"]), [Some(1.0), None, Some(3.0)]);
    assert_eq!(values("x\n\"\"\n1\n\"\"\n", &["x"]), [None, Some(1.0), None]);
    assert_eq!(values("x,y\n1,2\n,\n\n3,4\n,\n,\n", &["x", "y"]), [Some(1.0), None, Some(3.0)]);
    assert_eq!(values("x,y\n,\n", &["x", "y"]), [None]);
    assert_eq!(values("id,x\na,1\n,\nb,\n", &["x"]), [Some(1.0), None]);
}

#[test]
fn rows_stay_whole_and_in_order_across_chunks() {
    let text = (0..200_000).fold("id,x\n".to_owned(), |text, n| text + &format!("r{n},{n}\r\n"));
    let rows = stream(&text, &["x"]).unwrap();
    assert_eq!(rows.len(), 200_000);
    assert!(rows.iter().zip(0..).all(|((id, x), n)| *id == format!("r{n}") && x[0] == Some(n.into())));
}

#[test]
fn a_row_that_is_cut_after_its_minus_sign_is_not_taken_for_an_empty_one() {
    refused(pick("x,y\n1.5,2.5\n-3.5,4.5\n-", "", None), &["line 4", "cut short"]);
    assert_eq!(pick("x,y\n1.5,2.5\n-3.5,4.5\n-,-", "", None).unwrap().rows.nrows(), 2);
}

#[test]
fn a_column_of_two_values_that_is_named_for_anomalies_is_a_label() {
    let text = table("volts,isAnomaly,outlier_flag,anomaly_current,door", |n| {
        format!("{}.5,{1},{1},{2},{1}", n % 7, n % 2, n % 3)
    });
    assert_eq!(pick(&text, "", None).unwrap().names, ["volts", "anomaly_current", "door"]);
    assert_eq!(pick(&text, "--columns isAnomaly", None).unwrap().names, ["isAnomaly"]);
}
