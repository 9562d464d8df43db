import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/**
 * Tomcat, without a connector, starts one application four times and stops the first, an object of which stays registered.
 * Then it dumps its heap.
 *
 * <p>java -cp TOMCAT_JARS Redeployed.java FOLDER WORKLOAD_CLASSES FILE.hprof
 */
public final class Redeployed {
    static final List<Object> DRIVERS = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        Path classes = Files.createDirectories(Path.of(args[0], "app/WEB-INF/classes"));
        Files.copy(Path.of(args[1], "Holders$Plugin.class"), classes.resolve("Holders$Plugin.class"));
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(args[0]);
        tomcat.getHost();
        tomcat.start();
        for (int i = 0; i < 4; i++) {
            Context context = tomcat.addContext("/v" + i, args[0] + "/app");
            DRIVERS.add(context.getLoader().getClassLoader().loadClass("Holders$Plugin").getConstructor().newInstance());
        }
        tomcat.getHost().removeChild(tomcat.getHost().findChild("/v0"));
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(args[2], true);
        System.exit(0);
    }
}
