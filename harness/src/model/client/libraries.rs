//! The client libraries that kmatrix has drivers for. Beside its driver and its table, a library needs only an entry here.

use anyhow::{Context, Result};

/// The tool that fetches a library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Installer {
    Cargo,
    Conda,
    Maven,
    Pip,
    Go,
    Npm,
    Gem,
}

pub struct Library {
    pub name: &'static str,
    pub language: &'static str,
    pub installer: Installer,
    /// The values that `api:` takes; the first is the default.
    pub apis: &'static [&'static str],
    /// The file in `harness/drivers/libraries` that translates settings for it, without `.yaml`.
    pub settings: &'static str,
    /// The package's name in its registry and in lock files.
    pub package: &'static str,
    /// The package's name before the release with this number.
    pub formerly: Option<(&'static str, &'static [u32])>,
    /// Packages that decide how it behaves, and so are pinned with it from a lock file.
    pub underneath: &'static [&'static str],
    /// What the driver takes of the package: pip's extras, a folder of the Go module, or what Ruby requires.
    pub part: &'static str,
    /// For pip and Go: what else is installed, in the tool's own words.
    pub beside: &'static [&'static str],
    /// For pip: the highest release of a dependency, unless the user pins it.
    pub ceiling: Option<(&'static str, &'static str)>,
    /// For pip: it is never built from source.
    pub wheels_only: bool,
}

/// One whose table and package have its own name.
const fn library(name: &'static str, language: &'static str, installer: Installer) -> Library {
    Library {
        name,
        language,
        installer,
        apis: &[],
        settings: name,
        package: name,
        formerly: None,
        underneath: &[],
        part: "",
        beside: &[],
        ceiling: None,
        wheels_only: false,
    }
}

/// Go modules are named at versions that ask for no newer library than the oldest that is supported.
const PKCS8: &str = "github.com/youmark/pkcs8@v0.0.0-20240726163527-a2c0da244d78";
const COMPRESS: &str = "github.com/klauspost/compress";
const LZ4: &str = "github.com/pierrec/lz4/v4";

pub static LIBRARIES: &[Library] = &[
    Library {
        apis: &["stream", "poll"],
        settings: "librdkafka",
        underneath: &["rdkafka-sys"],
        ..library("rdkafka", "Rust", Installer::Cargo)
    },
    library("librdkafka", "C", Installer::Conda),
    Library {
        package: CLIENTS,
        underneath: &[
            "com.github.luben:zstd-jni",
            "org.lz4:lz4-java",
            "at.yawk.lz4:lz4-java",
            "org.xerial.snappy:snappy-java",
        ],
        ..library("java", "Java", Installer::Maven)
    },
    // Built from source, it would be linked to whichever librdkafka the machine has.
    Library { settings: "librdkafka", wheels_only: true, ..library("confluent-kafka", "Python", Installer::Pip) },
    // 2.0.2 declares no extras for its codecs. Without crc32c, checksums are computed in pure Python.
    Library {
        underneath: &["python-snappy", "cramjam", "lz4", "lz4framed", "zstandard", "crc32c"],
        beside: &["python-snappy", "lz4", "zstandard", "crc32c"],
        ..library("kafka-python", "Python", Installer::Pip)
    },
    Library {
        underneath: &["python-snappy", "cramjam", "lz4", "zstandard"],
        part: "[snappy,lz4,zstd]",
        // Before 0.9 it is built on internals of kafka-python 2.0, and asks for it with no upper bound.
        ceiling: Some(("kafka-python", "2.0.2")),
        ..library("aiokafka", "Python", Installer::Pip)
    },
    Library {
        apis: &["sync", "async"],
        package: "github.com/IBM/sarama",
        underneath: &[COMPRESS, LZ4, "github.com/golang/snappy", "github.com/eapache/go-xerial-snappy"],
        formerly: Some(("github.com/Shopify/sarama", &[1, 40])),
        beside: &[PKCS8, "github.com/xdg-go/scram@v1.1.2"],
        ..library("sarama", "Go", Installer::Go)
    },
    Library {
        package: "github.com/twmb/franz-go",
        underneath: &[COMPRESS, LZ4, "github.com/twmb/franz-go/pkg/kmsg"],
        part: "/pkg/kgo",
        beside: &[PKCS8, "github.com/twmb/franz-go/pkg/sasl/kerberos@v1.1.0"],
        ..library("franz-go", "Go", Installer::Go)
    },
    Library {
        package: "github.com/segmentio/kafka-go",
        underneath: &[COMPRESS, LZ4],
        beside: &[PKCS8],
        ..library("kafka-go", "Go", Installer::Go)
    },
    Library {
        underneath: &["kafkajs-snappy", "kafkajs-lz4", "@kafkajs/zstd"],
        ..library("kafkajs", "JavaScript", Installer::Npm)
    },
    Library {
        apis: &["sync", "async"],
        underneath: &["snappy", "extlz4", "zstd-ruby"],
        part: "kafka",
        ..library("ruby-kafka", "Ruby", Installer::Gem)
    },
    Library {
        settings: "librdkafka",
        package: "rdkafka",
        part: "rdkafka",
        ..library("rdkafka-ruby", "Ruby", Installer::Gem)
    },
];

pub fn find(name: &str) -> Option<&'static Library> {
    LIBRARIES.iter().find(|library| library.name.eq_ignore_ascii_case(name))
}

pub fn get(name: &str) -> Result<&'static Library> {
    find(name).with_context(|| format!("kmatrix has no driver for `{name}`"))
}

impl Library {
    /// Each name that its package has had, the present one first.
    pub fn packages(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.package).chain(self.formerly.map(|(name, _)| name))
    }
}

/// The rdkafka that is compiled into kmatrix. Cargo.toml pins both, and a test compares them with the lock file.
pub const BUILT_IN_VERSION: &str = "0.40.0";

pub const CLIENTS: &str = "org.apache.kafka:kafka-clients";
