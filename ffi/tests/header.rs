//! Checks that `include/heapscan.h` is current, or writes it if `HEAPSCAN_WRITE_HEADER` is set, as by `make header`.
//!
//! cbindgen writes each declaration, but sorts them by kind. This puts them back in the order of `ffi/src`, with a
//! section for each module. A type that is needed before its place moves up, and takes its constants along.

use std::path::Path;
use std::{env, fs};

use syn::{Item, Type};

/// Each function that returns a status gets this mark.
const MUST_CHECK: &str = "\
// The compiler warns of a status that is ignored.
#if defined(__GNUC__) || defined(__clang__)
#define HEAPSCAN_MUST_CHECK __attribute__((warn_unused_result))
#else
#define HEAPSCAN_MUST_CHECK
#endif";

/// The names that one module defines, in its order.
struct Section {
    title: String,
    names: Vec<Name>,
}

struct Name {
    name: String,
    /// Of a constant.
    type_name: Option<String>,
}

/// Appends the module in `file`, and then the modules that it declares, whose files are in `folder`.
fn read_module(file: &Path, folder: &Path, sections: &mut Vec<Section>) {
    let source = fs::read_to_string(file).unwrap();
    let title = source.lines().next().and_then(|line| line.strip_prefix("//! "));
    let title = title.unwrap_or_else(|| panic!("{} needs a `//!` line to head its section", file.display()));
    let (mut names, mut nested) = (Vec::new(), Vec::new());
    read_items(&syn::parse_file(&source).unwrap().items, folder, &mut names, &mut nested);
    sections.push(Section { title: title.trim_end_matches('.').to_owned(), names });
    sections.append(&mut nested);
}

fn read_items(items: &[Item], folder: &Path, names: &mut Vec<Name>, nested: &mut Vec<Section>) {
    for item in items {
        let (name, type_name) = match item {
            Item::Const(item) => match &*item.ty {
                Type::Path(path) => (&item.ident, path.path.get_ident()),
                _ => (&item.ident, None),
            },
            Item::Enum(item) => (&item.ident, None),
            Item::Fn(item) => (&item.sig.ident, None),
            Item::Struct(item) => (&item.ident, None),
            Item::Type(item) => (&item.ident, None),
            Item::Union(item) => (&item.ident, None),
            Item::Mod(module) => {
                let folder = folder.join(module.ident.to_string());
                match &module.content {
                    Some((_, items)) => read_items(items, &folder, names, nested),
                    None if folder.join("mod.rs").exists() => read_module(&folder.join("mod.rs"), &folder, nested),
                    None => read_module(&folder.with_extension("rs"), &folder, nested),
                }
                continue;
            }
            _ => continue,
        };
        names.push(Name { name: name.to_string(), type_name: type_name.map(ToString::to_string) });
    }
}

/// One paragraph of cbindgen's output.
struct Declaration<'a> {
    text: &'a str,
    name: String,
    /// Its identifiers, outside comments.
    words: Vec<String>,
}

impl<'a> Declaration<'a> {
    fn new(text: &'a str) -> Self {
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join(" ");
        let words = |code: &str| -> Vec<String> {
            let parts = code.split(|c: char| !c.is_alphanumeric() && c != '_');
            parts.filter(|word| !word.is_empty()).map(str::to_owned).collect()
        };
        let name = match code.split_once('(') {
            _ if code.starts_with("#define") => words(&code).into_iter().nth(1),
            Some((_, after)) if after.starts_with('*') && !code.contains('{') => words(after).into_iter().next(),
            Some((before, _)) if !code.contains('{') => words(before).pop(),
            _ => words(code.split('[').next().filter(|_| !code.contains('{')).unwrap_or(&code)).pop(),
        };
        Self { text, name: name.unwrap_or_else(|| panic!("this declares nothing: {text}")), words: words(&code) }
    }
}

struct Writer<'a> {
    sections: &'a [Section],
    unwritten: Vec<Declaration<'a>>,
}

impl Writer<'_> {
    /// Writes the declaration of `name`, after those that it needs. Returns whether it was still to be written.
    fn declare(&mut self, name: &str, out: &mut String) -> bool {
        let Some(index) = self.unwritten.iter().position(|declaration| declaration.name == name) else { return false };
        let declaration = self.unwritten.remove(index);
        for word in &declaration.words {
            if self.declare(word, out) {
                let names = self.sections.iter().flat_map(|section| &section.names);
                for constant in names.filter(|name| name.type_name.as_ref() == Some(word)) {
                    self.declare(&constant.name, out);
                }
            }
        }
        let marked = declaration.text.replace("\nheapscan_status ", "\nHEAPSCAN_MUST_CHECK\nheapscan_status ");
        *out += &format!("{marked}\n\n");
        true
    }
}

fn generate(ffi: &Path) -> String {
    let (folder, root) = (ffi.join("src"), ffi.join("src/lib.rs"));
    let config = cbindgen::Config::from_file(ffi.join("cbindgen.toml")).unwrap();
    let mut sorted = Vec::new();
    cbindgen::Builder::new().with_config(config).with_src(&root).generate().unwrap().write(&mut sorted);
    let sorted = String::from_utf8(sorted).unwrap();

    let includes_end = sorted.rfind("\n#include").and_then(|at| Some(at + sorted[at..].find("\n\n")?)).unwrap();
    let (opening, rest) = sorted.split_at(includes_end);
    let (body, closing) = rest.split_at(rest.rfind("#endif").unwrap());
    let paragraphs = body.split("\n\n").map(str::trim).filter(|text| !text.is_empty());

    let mut sections = Vec::new();
    read_module(&root, &folder, &mut sections);
    let mut writer = Writer { sections: &sections, unwritten: paragraphs.map(Declaration::new).collect() };
    let mut header = format!("{opening}\n\n{MUST_CHECK}\n\n#ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n");
    for Section { title, names } in &sections {
        let mut text = String::new();
        for name in names {
            writer.declare(&name.name, &mut text);
        }
        if !text.is_empty() {
            let rule = "=".repeat(104);
            header += &format!("/* {rule}\n * {title}\n * {rule} */\n\n{text}");
        }
    }
    let lost: Vec<_> = writer.unwritten.iter().map(|declaration| &declaration.name).collect();
    assert!(lost.is_empty(), "no module defines {lost:?}");
    header + "#ifdef __cplusplus\n}\n#endif\n\n" + closing
}

#[test]
fn the_header_is_current() {
    let ffi = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (path, header) = (ffi.join("../include/heapscan.h"), generate(ffi));
    if fs::read_to_string(&path).is_ok_and(|stored| stored == header) {
        return;
    }
    assert!(env::var_os("HEAPSCAN_WRITE_HEADER").is_some(), "include/heapscan.h is stale: run `make header`");
    fs::write(path, header).unwrap();
}
