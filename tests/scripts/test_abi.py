"""`make abi` passes each harmless change to the released header, and fails each harmful one with its cause.

It runs in a tree that has no git history and no Rust.
"""

import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# Comments would come between the fields that the tests swap.
RELEASED = re.sub(r"(?m)^ *//.*\n", "", (ROOT / "tests/golden/abi/gridlens-1.0.0.h").read_text())
VERSION = "const char *gridlens_version(void);"


def changed(old, new, header=RELEASED):
    assert header.count(old) == 1, f"{old!r} occurs {header.count(old)} times"
    return header.replace(old, new)


def added(declarations):
    return changed(VERSION, f"{VERSION}\n{declarations}\n")


def appended(*structs, header=RELEASED):
    for struct in structs:
        header = changed(f"}} {struct};", f"    uint64_t later;\n}} {struct};", header)
    return header


def in_struct(struct, old, new):
    whole = re.search(rf"typedef struct {struct} \{{.*?\}}", RELEASED, re.DOTALL)[0]
    return changed(whole, changed(old, new, whole))


class Gate(unittest.TestCase):
    def make_abi(self, header, later_release=None):
        with tempfile.TemporaryDirectory() as folder:
            tree = Path(folder)
            shutil.copytree(ROOT / "tests/golden/abi", tree / "tests/golden/abi")
            for name in ("Makefile", "Cargo.toml", "tests/tests.mk", "scripts/abi.py", "include/gridlens.h"):
                (tree / name).parent.mkdir(exist_ok=True)
                shutil.copy(ROOT / name, tree / name)
            (tree / "include/gridlens.h").write_text(header)
            if later_release:
                (tree / "tests/golden/abi/gridlens-1.999.0.h").write_text(later_release)
            # Real later releases hold more than the header that these tests start from.
            for path in (tree / "tests/golden/abi").iterdir():
                if path.name not in ("gridlens-1.0.0.h", "gridlens-1.999.0.h"):
                    path.unlink()
            done = subprocess.run(["make", "abi", "CARGO=false"], cwd=tree, capture_output=True, text=True)
            self.assertEqual((tree / "include/gridlens.h").read_text(), header)
            return done

    def passes(self, header, later_release=None):
        done = self.make_abi(header, later_release)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("keeps the ABI", done.stdout)

    def fails(self, header, cause, later_release=None):
        done = self.make_abi(header, later_release)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn(cause, done.stderr)


class HarmlessChanges(Gate):
    def test_other_comments_and_spacing(self):
        self.passes(changed(VERSION, "/* Now; with a { comment. */ const char*\n\tgridlens_version( void );"))

    def test_an_added_function(self):
        self.passes(added("size_t gridlens_later(gridlens_error *error, void (*on_row)(size_t row, void *user));"))
        self.passes(added("int gridlens_later(size_t, const double *);"))

    def test_added_constants(self):
        self.passes(added('#define GRIDLENS_ERROR_LATER 11\n#define GRIDLENS_NAME "a; b"'))

    def test_added_types(self):
        self.passes(added("typedef struct gridlens_a gridlens_a; typedef struct gridlens_b { double x; } gridlens_b;"))

    def test_a_field_appended_to_every_struct_of_options_and_results(self):
        structs = set(re.findall(r"\} (gridlens_\w+);", RELEASED)) - {"gridlens_error", "gridlens_buffer"}
        self.assertLessEqual({"gridlens_fhmm_options", "gridlens_response_row", "gridlens_frame_info"}, structs)
        self.passes(appended(*structs))

    def test_a_reserved_field_gets_a_meaning(self):
        self.passes(in_struct("gridlens_resample_options", "uint32_t reserved;", "uint32_t unit;"))

    def test_a_renamed_parameter(self):
        self.passes(changed("gridlens_control_new(size_t threads", "gridlens_control_new(size_t n_threads"))

    def test_a_new_minor_version(self):
        self.passes(changed("GRIDLENS_VERSION_MINOR 0", "GRIDLENS_VERSION_MINOR 1"))


class ChangedStructs(Gate):
    def test_swapped_fields_of_two_types(self):
        header = in_struct(
            "gridlens_fhmm_options", "uint32_t method;\n    uint64_t seed;", "uint64_t seed; uint32_t method;"
        )
        self.fails(header, "gridlens_fhmm_options: field 2 was `method` (uint32_t) and is now `seed` (uint64_t)")

    def test_swapped_fields_of_one_type(self):
        header = in_struct("gridlens_fhmm_run", "uint64_t start;\n    uint64_t end;", "uint64_t end; uint64_t start;")
        self.fails(header, "gridlens_fhmm_run: field 2 was `start`")

    def test_a_field_swapped_with_a_reserved_one(self):
        old, new = "uint32_t stamp;\n    uint32_t reserved;", "uint32_t reserved; uint32_t stamp;"
        self.fails(in_struct("gridlens_resample_options", old, new), "field 3 was `stamp`")

    def test_a_retyped_field(self):
        # Each has the size of the old type, and the last is the same type on a 64-bit CPU.
        for new in ("double", "int64_t", "size_t"):
            with self.subTest(new):
                header = in_struct("gridlens_fhmm_options", "uint64_t seed;", f"{new} seed;")
                self.fails(header, f"was `seed` (uint64_t) and is now `seed` ({new})")

    def test_a_retyped_reserved_field(self):
        header = in_struct("gridlens_resample_options", "uint32_t reserved;", "uint64_t unit;")
        self.fails(header, "field 4 was `reserved`")

    def test_a_longer_array(self):
        self.fails(changed("double centre[7];", "double centre[8];"), "gridlens_response_cluster: field 5")

    def test_an_inserted_field(self):
        header = in_struct("gridlens_fhmm_options", "uint64_t seed;", "uint64_t later; uint64_t seed;")
        self.fails(header, "field 3 was `seed` (uint64_t) and is now `later`")

    def test_a_renamed_field(self):
        self.fails(in_struct("gridlens_fhmm_run", "double kwh;", "double wh;"), "field 4 was `kwh`")

    def test_a_removed_field(self):
        self.fails(in_struct("gridlens_fhmm_run", "double kwh;", ""), "field `kwh` (double) was removed")
        self.fails(in_struct("gridlens_fhmm_run", "uint64_t start;", ""), "field 2 was `start`")

    def test_a_field_appended_to_a_struct_that_is_not_sized(self):
        for struct in ("gridlens_error", "gridlens_buffer"):
            with self.subTest(struct):
                self.fails(appended(struct), f"{struct}: field `later` (uint64_t) was appended")

    def test_a_struct_stops_being_sized_once_a_release_passes_it_without_its_size(self):
        for use in (
            "void gridlens_later(gridlens_fhmm_run *runs, size_t runs_len);",
            "void gridlens_later(gridlens_fhmm_run run, size_t run_size);",
            "typedef struct gridlens_later { gridlens_fhmm_run run; double x; } gridlens_later;",
        ):
            with self.subTest(use):
                release = changed("} gridlens_fhmm_run;", "} gridlens_fhmm_run;\n" + use)
                self.fails(appended("gridlens_fhmm_run", header=release), "was appended", release)

    def test_another_packing(self):
        self.fails(added("#pragma pack(1)"), "may change the layout")
        self.fails(changed("} gridlens_fhmm_run;", "} __attribute__((packed)) gridlens_fhmm_run;"), "packed")


class ChangedConstantsAndTypes(Gate):
    def test_a_changed_constant(self):
        header = changed("GRIDLENS_FHMM_MISSING_STATE 255", "GRIDLENS_FHMM_MISSING_STATE 254")
        self.fails(header, "constant GRIDLENS_FHMM_MISSING_STATE was 255 and is now 254")

    def test_a_changed_sign(self):
        self.fails(changed("GRIDLENS_NO_CLASS -1", "GRIDLENS_NO_CLASS 1"), "constant GRIDLENS_NO_CLASS")

    def test_a_removed_constant(self):
        for header in (changed("#define GRIDLENS_OK 0", ""), added("#undef GRIDLENS_OK")):
            self.fails(header, "constant GRIDLENS_OK was removed")

    def test_a_changed_enum_value(self):
        self.fails(changed("GRIDLENS_PIXELS_RGB8 3", "GRIDLENS_PIXELS_RGB8 4"), "RGB8 was 3 and is now 4")

    def test_a_c_enum_may_grow_only_at_its_end(self):
        def with_enum(body):
            return added(f"typedef enum gridlens_phase {{ {body} }} gridlens_phase;")

        self.passes(with_enum("L1 = 1, L2, L3"), later_release=with_enum("L1 = 1, L2"))
        self.fails(with_enum("L1 = 1, L3, L2"), "L2 was 2 and is now 3", later_release=with_enum("L1 = 1, L2"))

    def test_a_changed_typedef(self):
        header = changed("typedef int32_t gridlens_status;", "typedef uint32_t gridlens_status;")
        self.fails(header, "type gridlens_status was int32_t and is now uint32_t")


class ChangedFunctions(Gate):
    def test_a_removed_function(self):
        for nothing in ("", f"// {VERSION}", f"#if 0\n{VERSION}\n#endif"):
            with self.subTest(nothing):
                self.fails(changed(VERSION, nothing), "function gridlens_version was removed")

    def test_another_return_type(self):
        self.fails(changed("double gridlens_control_progress", "float gridlens_control_progress"), "now returns float")

    def test_a_retyped_parameter(self):
        header = changed("gridlens_control_new(size_t threads", "gridlens_control_new(uint64_t threads")
        self.fails(header, "gridlens_control_new: parameter 1 was `threads` (size_t)")

    def test_a_handle_that_is_no_longer_const(self):
        header = changed("gridlens_control_progress(const ", "gridlens_control_progress(")
        self.fails(header, "gridlens_control_progress: parameter 1")

    def test_an_added_parameter(self):
        self.fails(changed("gridlens_version(void)", "gridlens_version(int part)"), "took 0 parameters and now takes 1")

    def test_swapped_parameters_of_one_type(self):
        start = "gridlens_diagnoser_fit(const double *rows, "
        header = changed(start + "size_t n_rows, size_t n_cols", start + "size_t n_cols, size_t n_rows")
        self.fails(header, "gridlens_diagnoser_fit: parameter 2 was `n_rows`")

    def test_a_header_that_does_not_compile(self):
        self.fails(added("gridlens_unknown gridlens_later(void);"), "does not compile")
