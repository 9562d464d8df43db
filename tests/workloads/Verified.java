import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.URI;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/**
 * Has the JVM verify every class of a jar or a module, and then gives javac or H2 some work, whose result
 * it prints. It does so for each line of stdin, and prints "done" after each.
 *
 * <p>java -Xverify:all Verified JAR|MODULE [javac FOLDER FILE.java... | h2]
 */
public final class Verified {
    public static void main(String[] args) throws Exception {
        Path root = args[0].endsWith(".jar")
                ? FileSystems.newFileSystem(Paths.get(args[0]), (ClassLoader) null).getPath("/")
                : FileSystems.getFileSystem(URI.create("jrt:/")).getPath("/modules", args[0]);
        System.out.println("ready");
        for (BufferedReader in = new BufferedReader(new InputStreamReader(System.in)); in.readLine() != null; ) {
            System.out.println("linked " + linkAll(root));
            if (args.length > 1) {
                System.out.println("result " + (args[1].equals("h2") ? query() : compile(args)));
            }
            System.out.println("all done");
        }
    }

    static List<Path> classFiles(Path root) throws Exception {
        try (Stream<Path> files = Files.walk(root)) {
            return files.filter(file -> file.toString().endsWith(".class")).sorted().collect(Collectors.toList());
        }
    }

    static int linkAll(Path root) throws Exception {
        int linked = 0;
        for (Path file : classFiles(root)) {
            String name = root.relativize(file).toString().replace('/', '.').replaceAll("\\.class$", "");
            try {
                Class.forName(name, false, ClassLoader.getSystemClassLoader()).getDeclaredConstructors();
                linked++;
            } catch (VerifyError | ClassFormatError failure) {
                System.out.println(name + ": " + failure);
            } catch (ClassNotFoundException | LinkageError lacksAnOptionalLibrary) {
                continue;
            }
        }
        return linked;
    }

    static String compile(String[] args) throws Exception {
        String[] options = Arrays.copyOfRange(args, 1, args.length);
        options[0] = "-d";
        int status = ToolProvider.getSystemJavaCompiler().run(null, null, null, options);
        int hash = 0;
        for (Path file : classFiles(Paths.get(args[2]))) {
            hash = hash * 31 + Arrays.hashCode(Files.readAllBytes(file));
            Files.delete(file);
        }
        return status + " " + hash;
    }

    static String query() throws Exception {
        try (Statement sql = DriverManager.getConnection("jdbc:h2:mem:").createStatement()) {
            sql.execute("create table item as select x id, 'item ' || mod(x, 7) name, x * 0.25 price from system_range(1, 2000)");
            sql.execute("create index on item(name)");
            sql.execute("update item set price = price * 2 where mod(id, 3) = 0");
            StringBuilder result = new StringBuilder();
            for (ResultSet rows = sql.executeQuery("select name, sum(price) from item group by name order by 2"); rows.next(); ) {
                result.append(rows.getString(1)).append('=').append(rows.getString(2)).append(' ');
            }
            return result.toString();
        }
    }
}
