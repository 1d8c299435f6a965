//! The committed header is what cbindgen makes of `src/ffi`. `make header` rewrites it.
//!
//! cbindgen puts all constants first, then all types, then all functions. A reader wants one handle at a time, so the
//! declarations are put back in the order of their source, under the first line of each file's documentation.

use std::fs;
use std::path::Path;

const HEADER: &str = "include/gridlens.h";

#[test]
fn the_header_is_current() {
    let mut unplaced = declarations();
    let mut placed = Vec::new();
    lay_out(Path::new("src/ffi/mod.rs"), &mut unplaced, &mut placed);
    assert_eq!(unplaced, [""; 0], "these declarations were not found in the source");
    let header = fs::read_to_string("src/ffi/header.h.in").unwrap().replace("@DECLARATIONS@", &placed.join("\n\n"));
    if std::env::var_os("GRIDLENS_WRITE_HEADER").is_some() {
        fs::write(HEADER, &header).unwrap();
    }
    assert_eq!(header.lines().find(|line| line.chars().count() > 120), None, "a line is too long");
    assert!(fs::read_to_string(HEADER).unwrap() == header, "{HEADER} is out of date: run `make header`");
}

/// Each declaration with its comment.
fn declarations() -> Vec<String> {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let mut text = Vec::new();
    cbindgen::Builder::new().with_config(config).with_src("src/ffi/mod.rs").generate().unwrap().write(&mut text);
    let text = String::from_utf8(text).unwrap().replace("struct gridlens_", "gridlens_");
    let text = text.replace("typedef gridlens_", "typedef struct gridlens_");
    text.trim().split("\n\n").map(|block| block.trim().to_owned()).collect()
}

/// The names of ours in a declaration, its comments left out.
fn names(declaration: &str) -> Vec<&str> {
    let code = declaration.lines().filter(|line| !line.trim_start().starts_with("//"));
    code.flat_map(words).filter(|word| word.to_lowercase().starts_with("gridlens_")).collect()
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

fn declares(declaration: &str, name: &str) -> bool {
    let forms = [format!("#define {name} "), format!(" {name};"), format!("{name}(")];
    let mut top_level = declaration.lines().filter(|line| !line.starts_with([' ', '/']));
    names(declaration).contains(&name) && top_level.any(|line| forms.iter().any(|form| line.contains(form)))
}

fn lay_out(file: &Path, unplaced: &mut Vec<String>, placed: &mut Vec<String>) {
    let source = fs::read_to_string(file).unwrap();
    let title = source.lines().next().unwrap().trim_start_matches("//! ").trim_end_matches('.');
    let mut heading = Some(format!("// {}\n// {title}\n// {0}", "=".repeat(117)));
    for line in source.lines() {
        match words(line).collect::<Vec<_>>()[..] {
            ["mod", module] | ["pub", _, "mod", module] if line.ends_with(';') => {
                let folder = if file.ends_with("mod.rs") { file.with_file_name("") } else { file.with_extension("") };
                let files = [folder.join(module).with_extension("rs"), folder.join(module).join("mod.rs")];
                lay_out(files.iter().find(|file| file.exists()).unwrap(), unplaced, placed);
            }
            ["pub", "const" | "type" | "struct", name, ..]
            | ["pub", "unsafe", _, _, "fn", name, ..]
            | ["pub", _, _, "fn", name, ..]
                if unplaced.iter().any(|declaration| declares(declaration, name)) =>
            {
                placed.extend(heading.take());
                place(name, unplaced, placed);
            }
            _ => {}
        }
    }
}

/// Places a declaration after the types that it uses.
fn place(name: &str, unplaced: &mut Vec<String>, placed: &mut Vec<String>) {
    let Some(at) = unplaced.iter().position(|declaration| declares(declaration, name)) else { return };
    let declaration = unplaced.remove(at);
    for used in names(&declaration) {
        place(used, unplaced, placed);
    }
    placed.push(realigned(&declaration));
}

/// Refills a function's parameters, which cbindgen puts one to a line.
fn realigned(declaration: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for line in declaration.lines() {
        match lines.last_mut() {
            Some(last) if last.ends_with(',') && !last.contains("//") && last.len() + line.trim().len() < 120 => {
                *last = format!("{last} {}", line.trim());
            }
            _ => lines.push(line.to_owned()),
        }
    }
    lines.join("\n")
}
