//! A user's Cargo project on disk, and the processor time that building it takes.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::programs::Template;

#[derive(Clone, Copy)]
pub(super) enum Profile {
    Debug,
    Release,
}

pub(super) struct Project {
    folder: PathBuf,
}

impl Project {
    /// Writes the manifest. `checkout` holds Sealant, and its lock file fixes every version.
    pub(super) fn create(folder: PathBuf, template: &Template, checkout: &Path) -> Result<Self> {
        // A JSON string is also a TOML string.
        let path = serde_json::to_string(checkout)?;
        let dependencies = template.dependencies.replace("{checkout}", &path);
        let manifest = format!(
            "[package]\nname = \"user\"\nedition = \"2024\"\n\n[dependencies]\n{dependencies}\n\n\
             [profile.release]\nstrip = true\n\n[workspace]\n"
        );
        fs::create_dir_all(folder.join("src"))?;
        fs::write(folder.join("Cargo.toml"), manifest)?;
        fs::copy(checkout.join("Cargo.lock"), folder.join("Cargo.lock"))?;
        let project = Self { folder };
        // Downloads are no part of a build's time.
        project.write(super::EMPTY)?;
        project.cargo(&["fetch"])?;
        Ok(project)
    }

    /// Deletes all that earlier builds left.
    pub(super) fn clean(&self) -> Result<()> {
        self.cargo(&["clean"])
    }

    /// Builds this program, and returns the processor seconds of Cargo and all that it ran.
    pub(super) fn build(&self, program: &str, profile: Profile) -> Result<f64> {
        self.write(program)?;
        let before = seconds_of_children()?;
        self.cargo(match profile {
            Profile::Debug => &["build"],
            Profile::Release => &["build", "--release"],
        })?;
        Ok(seconds_of_children()? - before)
    }

    /// The size of the last release build, which has no symbols.
    pub(super) fn binary_size(&self) -> Result<u64> {
        Ok(fs::metadata(self.folder.join("target/release/user"))?.len())
    }

    fn write(&self, program: &str) -> Result<()> {
        Ok(fs::write(self.folder.join("src/main.rs"), program)?)
    }

    fn cargo(&self, arguments: &[&str]) -> Result<()> {
        let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        command.args(arguments).arg("--quiet").current_dir(&self.folder);
        command.env("CARGO_TARGET_DIR", "target");
        // The figures are for Cargo's default profiles, whatever this shell has set.
        let overrides = ["CARGO_PROFILE_", "CARGO_INCREMENTAL", "RUSTFLAGS"];
        for (name, _) in env::vars_os() {
            if overrides.iter().any(|it| name.as_encoded_bytes().starts_with(it.as_bytes())) {
                command.env_remove(name);
            }
        }
        let output = command.output().context("cargo did not start")?;
        let (folder, message) = (self.folder.display(), String::from_utf8_lossy(&output.stderr));
        ensure!(output.status.success(), "cargo {} failed in {folder}:\n{message}", arguments[0]);
        Ok(())
    }
}

/// The user and system time of all child processes that have ended.
#[cfg(unix)]
fn seconds_of_children() -> Result<f64> {
    // SAFETY: `rusage` is plain integers, and the call writes only to it.
    let (status, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage), usage)
    };
    ensure!(status == 0, std::io::Error::last_os_error());
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    Ok(seconds(usage.ru_utime) + seconds(usage.ru_stime))
}

#[cfg(not(unix))]
fn seconds_of_children() -> Result<f64> {
    anyhow::bail!("only Unix reports the processor time of a whole build")
}
