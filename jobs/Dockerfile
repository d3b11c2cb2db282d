# mvn package && docker build --file jobs/Dockerfile --tag pollwatch target
FROM flink:2.2.0-java17

# The distribution ships its S3 plugin switched off. The Prometheus reporter is on already.
RUN mkdir -p plugins/s3 && cp opt/flink-s3-fs-hadoop-*.jar plugins/s3/
COPY --chown=flink:flink pollwatch-job.jar /opt/flink/usrlib/
# The launcher, for the commands that need no cluster.
ADD pollwatch.tar.gz /opt/
