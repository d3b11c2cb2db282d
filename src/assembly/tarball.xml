<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>tarball</id>
  <formats><format>tar.gz</format></formats>
  <baseDirectory>pollwatch</baseDirectory>
  <files>
    <file>
      <source>bin/pollwatch</source>
      <outputDirectory>bin</outputDirectory>
      <fileMode>0755</fileMode>
    </file>
  </files>
  <fileSets>
    <fileSet>
      <includes>
        <include>README.md</include>
        <include>CHANGELOG.md</include>
        <include>conf/**</include>
        <include>docs/**</include>
        <include>jobs/**</include>
        <!-- What the launcher runs once, to learn which classes a job loads. -->
        <include>testdata/fleet/**/instance=web-4/**</include>
      </includes>
    </fileSet>
    <fileSet>
      <directory>${project.build.directory}</directory>
      <outputDirectory>.</outputDirectory>
      <includes>
        <include>pollwatch.jar</include>
        <include>pollwatch-job.jar</include>
        <include>lib/**</include>
        <include>plugins/**</include>
      </includes>
    </fileSet>
  </fileSets>
</assembly>
