package source

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
)

// cutRustPrefix splits /rustc/HASH/REST, where Rust's library was when the compiler of that commit was built.
func cutRustPrefix(name string) (hash, rest string, ok bool) {
	const hashDigits = 40
	name, ok = strings.CutPrefix(tidy(name), "/rustc/")
	hash, rest, _ = strings.Cut(name, "/")
	return hash, rest, ok && len(hash) == hashDigits
}

// rustSources returns the folders of rust-src in rustup's toolchains of a commit.
func rustSources(hash string) (folders []string) {
	home := os.Getenv("RUSTUP_HOME")
	if home == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return nil
		}
		home = filepath.Join(user, ".rustup")
	}
	toolchains, _ := os.ReadDir(filepath.Join(home, "toolchains")) // there are none without rustup
	for _, toolchain := range toolchains {
		lib := filepath.Join(home, "toolchains", toolchain.Name(), "lib", "rustlib")
		sources := filepath.Join(lib, "src", "rust")
		if _, err := os.Stat(sources); err != nil {
			continue
		}
		if commit := rustcCommit(lib); commit != "" && strings.HasPrefix(hash, commit) {
			folders = append(folders, sources)
		}
	}
	return folders
}

// rustcCommit returns the start of a toolchain's commit, or "". Its manifest has it in these two lines:
//
//	[pkg.rustc]
//	version = "1.95.0 (59807616e 2026-04-14)"
func rustcCommit(lib string) string {
	manifest, err := os.Open(filepath.Join(lib, "multirust-channel-manifest.toml"))
	if err != nil {
		return ""
	}
	defer manifest.Close()
	lines := bufio.NewScanner(manifest)
	for lines.Scan() {
		if lines.Text() == "[pkg.rustc]" && lines.Scan() {
			_, details, _ := strings.Cut(lines.Text(), "(")
			commit, _, _ := strings.Cut(details, " ")
			return commit
		}
	}
	return ""
}
