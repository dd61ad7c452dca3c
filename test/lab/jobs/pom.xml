<!-- Lets build.sh ask Maven for one artifact with its dependencies. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>lab</groupId>
  <artifactId>fetch</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>${fetch.group}</groupId>
      <artifactId>${fetch.artifact}</artifactId>
      <version>${fetch.version}</version>
    </dependency>
  </dependencies>
</project>
