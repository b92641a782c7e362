//! Keeps the files that are derived from the code in step with it.

/// With `UPDATE_GENERATED=1`, writes the file rather than comparing.
pub fn assert_current(path: &str, expected: &str) {
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(path, expected).unwrap();
    }
    let found = std::fs::read_to_string(path).unwrap_or_default();
    assert!(found == expected, "{path} is stale; run UPDATE_GENERATED=1 cargo test");
}

/// The same for the part of a page between the comment `<!-- generated from SOURCE -->` and `<!-- end -->`.
pub fn assert_section_current(page: &str, source: &str, section: &str) {
    let (text, start) = (std::fs::read_to_string(page).unwrap(), format!("<!-- generated from {source} -->\n"));
    let (head, rest) = text.split_once(&start).unwrap();
    assert_current(page, &format!("{head}{start}{section}{}", &rest[rest.find("<!-- end -->").unwrap()..]));
}
