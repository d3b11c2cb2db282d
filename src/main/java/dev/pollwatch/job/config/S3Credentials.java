package dev.pollwatch.job.config;

import org.apache.flink.configuration.Configuration;

/**
 * Where the S3 plugin looks for credentials. Its own chain has no {@code ~/.aws}, {@code AWS_PROFILE} or EKS service
 * account. This one has the options first, and then the SDK's chain.
 */
public final class S3Credentials {
    public static final String KEY = "fs.s3a.aws.credentials.provider";
    public static final String PROVIDERS = String.join(
            ",",
            "org.apache.hadoop.fs.s3a.TemporaryAWSCredentialsProvider",
            "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
            "com.amazonaws.auth.DefaultAWSCredentialsProviderChain");

    private S3Credentials() {}

    /** Leaves a chain that the user has set, under any of the plugin's prefixes. */
    public static void setDefault(Configuration settings) {
        if (settings.keySet().stream()
                .noneMatch(key -> key.matches("(s3|s3a|fs\\.s3a)\\.aws\\.credentials\\.provider"))) {
            settings.setString(KEY, PROVIDERS);
        }
    }
}
