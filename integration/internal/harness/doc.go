// Package harness runs real Apache Kafka and Hadoop YARN servers for tests and demonstrations.
//
// Every server listens on loopback only and keeps its files in a folder of its own. On Linux, which
// YARN requires, it dies with the process that started it, however that process ends. Java 17 and
// Maven must be on PATH; the first start resolves the jars into the user's cache folder.
package harness
