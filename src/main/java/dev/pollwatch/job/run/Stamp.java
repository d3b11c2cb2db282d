package dev.pollwatch.job.run;

/** Names a checkpoint. Its number alone does not, since each restore goes on counting from there. */
public record Stamp(String attempt, long checkpoint) {
    /** What an output has in place of a stamp until this format has committed there. */
    public static final Stamp NONE = new Stamp("", 0);
}
