"""scripts/floors.py passes a workspace whose imports run down, and names each kind of import that does not."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/floors.py"
SOUND = {
    "Cargo.toml": "",
    "src/lib.rs": "pub use base::Error;\npub use fhmm::Model;",
    "src/base/mod.rs": "pub struct Error;",
    "src/fhmm/mod.rs": "pub use model::Model;",
    "src/fhmm/model.rs": "use super::edge::Edge;\nuse crate::Error;",
    "src/fhmm/edge.rs": "// Prose may name crate::codec.\n#[cfg(test)]\nmod tests {\n    use crate::codec;\n}",
    "src/codec/mod.rs": "fn fail() -> crate::base::Error {}",
    "crates/c/Cargo.toml": "[dependencies]\ngridlens.workspace = true",
    "crates/table/Cargo.toml": "[dependencies]\ngridlens.workspace = true",
    "crates/table/src/lib.rs": "",
    "crates/table/src/source/mod.rs": "",
    "crates/table/src/view/mod.rs": "use crate::source::Row;",
    "crates/cli/Cargo.toml": "[dependencies]\ngridlens-table.workspace = true",
    "crates/cli/src/main.rs": "",
    "crates/cli/src/output/mod.rs": "",
    "crates/cli/src/commands/mod.rs": "use crate::output::Csv;",
}


def floors(changes):
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (SOUND | changes).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text)
        return subprocess.run([sys.executable, SCRIPT], cwd=folder, capture_output=True, text=True)


class Floors(unittest.TestCase):
    def fails(self, name, text, cause):
        done = floors({name: text})
        self.assertEqual(done.returncode, 1)
        self.assertIn(cause, done.stdout)

    def test_imports_that_run_down_pass(self):
        done = floors({})
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_an_import_from_above_fails_in_each_crate(self):
        self.fails("src/base/mod.rs", "use crate::{codec::Frame};", "base imports codec")
        self.fails("crates/table/src/source/mod.rs", "use crate::view::Panel;", "source imports view")
        self.fails("crates/cli/src/output/mod.rs", "use super::commands::Fit;", "output imports commands")

    def test_a_job_may_not_import_another(self):
        self.fails("src/codec/mod.rs", "use crate::fhmm::edge::Edge;", "codec imports fhmm::edge")

    def test_a_path_needs_no_use_to_count(self):
        self.fails("src/codec/mod.rs", "fn edge() { crate::fhmm::edge::find(); }", "codec imports fhmm::edge")

    def test_a_re_export_hides_nothing(self):
        self.fails("src/codec/mod.rs", "use crate::Model;", "codec imports fhmm::model")

    def test_a_loop_fails(self):
        self.fails("src/fhmm/edge.rs", "use super::model::Model;", "a loop of imports")

    def test_a_module_needs_a_floor(self):
        self.fails("src/misc.rs", "", "no floor is given for misc")

    def test_a_package_may_not_depend_on_one_above(self):
        for table in ("dependencies", "dev-dependencies", "target.'cfg(unix)'.dependencies"):
            with self.subTest(table):
                self.fails("Cargo.toml", f"[{table}]\ngridlens-table = '1'", "gridlens depends on gridlens-table")
