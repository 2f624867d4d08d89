//! JVM flags and logging.

use crate::base::Version;

/// The scripts that come with Kafka set these.
const STOCK: &[&str] = &[
    "-server",
    "-XX:+UseG1GC",
    "-XX:MaxGCPauseMillis=20",
    "-XX:InitiatingHeapOccupancyPercent=35",
    "-XX:+ExplicitGCInvokesConcurrent",
    "-XX:MaxInlineLevel=15",
    "-Djava.awt.headless=true",
];

/// For a short life. The heap starts small and may grow as far as a stock one, so that no request is too large for it.
const QUICK: &[&str] = &[
    "-Xms64m",
    "-Xmn24m",
    "-Xmx1g",
    "-XX:+UseSerialGC",
    "-XX:MetaspaceSize=128m",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
    "-Djdk.nio.maxCachedBufferSize=262144",
];

/// A broker that has run out of memory has to count as dead, not as a broker that mistreats its clients.
const ALWAYS: &[&str] = &["-XX:+ExitOnOutOfMemoryError", "-Djava.net.preferIPv4Stack=true"];

/// These loggers say much at `INFO`, and none of it about clients.
const QUIET_LOGGERS: &[&str] = &[
    "org.apache.zookeeper",
    "org.I0Itec",
    "state.change.logger",
    "kafka.controller",
    "kafka.server.KafkaConfig",
    "kafka.log.LogManager",
    "org.apache.kafka.common.config",
    "org.apache.kafka.controller",
    "org.apache.kafka.raft",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JavaProgram {
    Broker,
    ZooKeeper,
    Formatter,
}

impl JavaProgram {
    pub fn main_class(self) -> &'static str {
        match self {
            Self::Broker => "kafka.Kafka",
            Self::ZooKeeper => "org.apache.zookeeper.server.ZooKeeperServerMain",
            Self::Formatter => "kafka.tools.StorageTool",
        }
    }
}

pub fn flags(program: JavaProgram, stock: bool) -> Vec<String> {
    let heap: &[&str] = match program {
        _ if !stock => &[],
        JavaProgram::Broker => &["-Xms1G", "-Xmx1G"],
        JavaProgram::ZooKeeper => &["-Xms512M", "-Xmx512M"],
        JavaProgram::Formatter => &["-Xmx256M"],
    };
    [heap, if stock { STOCK } else { QUICK }, ALWAYS].concat().into_iter().map(String::from).collect()
}

/// The name of the file, in the JVM's working folder, that holds [`log4j`].
pub const LOG4J_FILE: &str = "log4j.properties";

/// Flags with which every release logs `LEVEL Logger - message` to its standard output.
pub fn logging_flags(version: &Version) -> Vec<String> {
    if !version.at_least(&[4]) {
        return vec![format!("-Dlog4j.configuration=file:{LOG4J_FILE}"), "-Dzookeeper.jmx.log4j.disable=true".into()];
    }
    let format = ["logFile=System.out", "showThreadName=false", "showShortLogName=true"].map(String::from);
    let levels = QUIET_LOGGERS.iter().map(|logger| format!("log.{logger}=warn"));
    format.into_iter().chain(levels).map(|setting| format!("-Dorg.slf4j.simpleLogger.{setting}")).collect()
}

pub fn log4j() -> String {
    let levels: String = QUIET_LOGGERS.iter().map(|logger| format!("log4j.logger.{logger}=WARN\n")).collect();
    format!(
        "log4j.rootLogger=INFO, out\n\
         log4j.appender.out=org.apache.log4j.ConsoleAppender\n\
         log4j.appender.out.layout=org.apache.log4j.PatternLayout\n\
         log4j.appender.out.layout.ConversionPattern=%p %c{{1}} - %m%n\n\
         {levels}"
    )
}
