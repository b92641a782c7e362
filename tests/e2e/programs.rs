//! Starts outside programs with nothing of the caller's environment but its `PATH`.

use std::fs::File;
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub fn with_path(command: &mut Command) -> &mut Command {
    let home = command.get_current_dir().unwrap().to_owned();
    command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", home).env("CHECKPOINT_DISABLE", "1")
}

pub fn program(name: &str, folder: &Path) -> Command {
    let mut command = Command::new(name);
    with_path(command.env_clear().current_dir(folder).stdin(Stdio::null()));
    command
}

#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output =
        command.output().unwrap_or_else(|error| panic!("{:?} is needed on the PATH: {error}", command.get_program()));
    assert!(
        output.status.success(),
        "{command:?}: {}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Ends with the test.
pub struct Server(Child);

impl Server {
    pub fn start(command: &mut Command, mut is_ready: impl FnMut() -> bool) -> Server {
        let log = command.get_current_dir().unwrap().join(command.get_program()).with_extension("log");
        let file = File::create(&log).unwrap();
        let child = command.stdout(file.try_clone().unwrap()).stderr(file).spawn();
        let mut server =
            Server(child.unwrap_or_else(|error| panic!("{:?} is needed on the PATH: {error}", command.get_program())));
        let deadline = Instant::now() + Duration::from_secs(180);
        while !is_ready() {
            let is_starting = server.0.try_wait().unwrap().is_none() && Instant::now() < deadline;
            assert!(is_starting, "{command:?} did not come up:\n{}", std::fs::read_to_string(&log).unwrap());
            std::thread::sleep(Duration::from_millis(300));
        }
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// The folder in which conda-forge's package put a HashiCorp provider.
pub fn providers(name: &str) -> std::path::PathBuf {
    let path = std::env::var_os("PATH").unwrap();
    let mut beside = std::env::split_paths(&path).map(|folder| folder.with_file_name("plugins"));
    let has_it = |folder: &std::path::PathBuf| {
        folder.read_dir().into_iter().flatten().flatten().any(|host| host.path().join("hashicorp").join(name).is_dir())
    };
    beside.find(has_it).unwrap_or_else(|| panic!("terraform-provider-{name} from conda-forge is needed"))
}
