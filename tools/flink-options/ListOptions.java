import java.io.File;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Collectors;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.FallbackKey;

/**
 * Prints each option that a class of Flink on the class path declares, as a line with tabs between: the class, the key,
 * the type, whether it is a list, the allowed values, the other keys in the order in which Flink tries them (with a +
 * before one that is a fallback and not deprecated), and whether the option is deprecated itself.
 */
public class ListOptions {
  private static final String OPTION = "Lorg/apache/flink/configuration/ConfigOption;";

  public static void main(String[] args) throws Exception {
    for (String path : System.getProperty("java.class.path").split(File.pathSeparator)) {
      if (!new File(path).getName().matches("flink-(?!shaded).*\\.jar")) continue;
      try (JarFile jar = new JarFile(path)) {
        for (JarEntry entry : Collections.list(jar.entries())) {
          String name = entry.getName();
          if (!name.startsWith("org/apache/flink/") || !name.endsWith(".class") || name.contains("/shaded/")) continue;
          if (!new String(jar.getInputStream(entry).readAllBytes(), StandardCharsets.ISO_8859_1).contains(OPTION)) continue;
          list(name.substring(0, name.length() - ".class".length()).replace('/', '.'));
        }
      }
    }
    // A class may have started a thread when it was initialised.
    System.exit(0);
  }

  private static void list(String className) throws Exception {
    try {
      Class<?> owner = Class.forName(className, false, ListOptions.class.getClassLoader());
      for (Field field : owner.getDeclaredFields()) {
        if (field.getType() != ConfigOption.class || !Modifier.isStatic(field.getModifiers())) continue;
        field.setAccessible(true);
        boolean isDeprecated = field.isAnnotationPresent(Deprecated.class) || owner.isAnnotationPresent(Deprecated.class);
        print(owner, (ConfigOption<?>) field.get(null), isDeprecated);
      }
      // Scala's objects have a static method for each field.
      for (Method method : owner.getDeclaredMethods()) {
        boolean isGetter = Modifier.isStatic(method.getModifiers()) && method.getParameterCount() == 0;
        if (isGetter && method.getReturnType() == ConfigOption.class && method.getName().matches("[A-Z_\\d]+"))
          print(owner, (ConfigOption<?>) method.invoke(null), false);
      }
    } catch (LinkageError error) {
      System.err.println("Skipped " + className + ": " + error);
    }
  }

  private static void print(Class<?> owner, ConfigOption<?> option, boolean isDeprecated) throws Exception {
    Class<?> type = (Class<?>) fieldOf(option, "clazz");
    List<String> others = new ArrayList<>();
    for (FallbackKey key : option.fallbackKeys()) others.add((key.isDeprecated() ? "" : "+") + key.getKey());
    // Flink compares a value with what toString() gives, which for some enums is not the constant's name.
    String values = !type.isEnum() ? ""
        : Arrays.stream(type.getEnumConstants()).map(Object::toString).collect(Collectors.joining(" "));
    System.out.println(String.join("\t", owner.getName(), option.key(), type.isEnum() ? "Enum" : type.getSimpleName(),
        fieldOf(option, "isList").toString(), values, String.join(" ", others), String.valueOf(isDeprecated)));
  }

  private static Object fieldOf(ConfigOption<?> option, String name) throws Exception {
    Field field = ConfigOption.class.getDeclaredField(name);
    field.setAccessible(true);
    return field.get(option);
  }
}
