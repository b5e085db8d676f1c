<?xml version="1.0" encoding="UTF-8"?>
<!-- Names the Hadoop resource estimator that the benchmark compares with. Nothing is built from this file. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>yarnscope</groupId>
  <artifactId>estimator-benchmark</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-resourceestimator</artifactId>
      <version>3.1.1</version>
    </dependency>
  </dependencies>
</project>
