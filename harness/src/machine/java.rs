//! The programs of a JDK.

use super::toolchain::Tool;
use crate::machine::maven;

pub const JAVA: Tool = Tool { program: "java", stock_image: "eclipse-temurin:17-jre", install: "Java 17" };

pub const JAVAC: Tool = Tool { program: "javac", stock_image: maven::MAVEN.stock_image, install: "a JDK, such as 17" };
