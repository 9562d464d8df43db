import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import javax.tools.ToolProvider;

/**
 * JavacLoop's work, in windows. For each line on stdin it compiles for that many milliseconds, and
 * prints the rounds a second.
 *
 * <p>java JavacWindows OUTPUT_FOLDER FILE.java...
 */
public final class JavacWindows {
    public static void main(String[] args) throws Exception {
        List<String> options = new ArrayList<>(Arrays.asList("-proc:none", "-d"));
        options.addAll(Arrays.asList(args));
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready");
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            long start = System.nanoTime();
            int rounds = 0;
            for (long end = start + Long.parseLong(line) * 1_000_000L; System.nanoTime() < end; rounds++) {
                ByteArrayOutputStream log = new ByteArrayOutputStream();
                if (ToolProvider.getSystemJavaCompiler().run(null, log, log, options.toArray(new String[0])) != 0) {
                    throw new IllegalStateException(log.toString());
                }
            }
            System.out.println(rounds * 1e9 / (System.nanoTime() - start));
        }
    }
}
