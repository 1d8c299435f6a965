//! A name is a local file's, whatever it looks like.

use std::net::TcpListener;

use crate::desk::Desk;

/// A port of the test's own, to which nothing may connect.
fn listener() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

#[test]
fn a_name_is_never_an_option_a_protocol_or_a_command() {
    let (desk, (listener, url)) = (Desk::new(), listener());
    desk.film("16x16", 2, "-c:v ffv1 in.mkv");
    let original = desk.frames_of("in.mkv", "");
    for name in ["-x.mkv", "pipe:0 %d $(touch b);\n変電所.mkv", &format!("{url}/a.mkv")] {
        desk.write(name, desk.bytes("in.mkv"));
        desk.succeeds(&format!("timeout 60 gridlens codec encode -o a.glv --overwrite -- '{name}'"));
        assert!(desk.raw_of("a.glv") == original, "{name}");
    }
    for name in ["-y.mkv", &format!("{url}/b.mkv")] {
        desk.succeeds(&format!("timeout 60 gridlens codec decode a.glv '--output={name}'"));
        assert!(desk.frames_of(&format!("'file:{name}'"), "") == original, "{name}");
    }
    desk.fails(&format!("gridlens codec encode {url}/none.mkv -o b.glv"), 1, "No such file");
    assert!(listener.accept().is_err() && !desk.path("b").exists());
}

#[test]
fn a_playlist_is_refused_and_reaches_no_network() {
    let (desk, (listener, url)) = (Desk::new(), listener());
    let dash = format!(
        r#"<?xml version="1.0"?><MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011" type="static"
        mediaPresentationDuration="PT1S"><Period><AdaptationSet contentType="video"><Representation id="0"
        mimeType="video/mp4"><BaseURL>{url}/a.mp4</BaseURL></Representation></AdaptationSet></Period></MPD>"#
    );
    for (name, text, words) in [
        ("a.mp4", format!("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}/a.ts\n"), "it is a playlist"),
        ("b.mp4", format!("ffconcat version 1.0\nfile {url}/a.ts\n"), "it is a playlist"),
        ("c.mpd", dash, "it is a playlist"),
        ("notes.txt", "A note on the cameras.\n".repeat(200), "not a video"),
        // The tool does not take this one for text, so ffmpeg reads it, and must not connect.
        (
            "d.m3u8",
            format!("#EXTM3U\n#\u{1}\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}/a.ts\n#EXT-X-ENDLIST\n"),
            "not on whitelist",
        ),
    ] {
        desk.write(name, text);
        desk.fails(&format!("timeout 60 gridlens codec encode {name} -o a.glv"), 1, words);
    }
    assert!(listener.accept().is_err());
}
