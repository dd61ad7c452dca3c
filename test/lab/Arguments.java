import java.util.Arrays;

/** Reads options, as ParameterTool would if Flink 1.20 and 2 had it in the same package. */
class Arguments {
    static String option(String[] args, String name, String otherwise) {
        int index = Arrays.asList(args).indexOf(name);
        return index < 0 ? otherwise : args[index + 1];
    }
}
