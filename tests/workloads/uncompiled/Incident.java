import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.URI;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.catalina.startup.Tomcat;

/**
 * Tomcat with a connection pool and six planted faults, or the load on it. The server prints its port.
 *
 * <p>java -cp JARS Incident.java serve FOLDER
 *
 * <p>java -cp JARS Incident.java load PORT
 */
public final class Incident {
    private static final ReentrantLock AUDIT_LOG = new ReentrantLock();
    private static final Object STOCK = new Object();
    private static HikariDataSource database;
    private static volatile Object kept;

    static void pause(long milliseconds) {
        try {
            Thread.sleep(milliseconds);
        } catch (InterruptedException interrupt) {
            throw new IllegalStateException(interrupt);
        }
    }

    static boolean validEmail(String address) {
        return address.matches("^([a-z0-9]+[._-]?)+@[a-z]+\\.com$");
    }

    static void audit() {
        AUDIT_LOG.lock();
        try {
            pause(20);
        } finally {
            AUDIT_LOG.unlock();
        }
    }

    static void reserve() {
        synchronized (STOCK) {
            pause(20);
        }
    }

    static void saveOrder() throws SQLException {
        try (var connection = database.getConnection()) {
            pause(40);
        }
    }

    static void remoteTax() {
        pause(700);
    }

    static byte[] buffer() {
        return new byte[400_000];
    }

    static void handle(String path) throws SQLException {
        switch (path) {
            case "/email" -> {
                for (int user = 0; user < 300; user++) {
                    kept = validEmail("some.user" + user + "@example.org");
                }
            }
            case "/audit" -> audit();
            case "/reserve" -> reserve();
            case "/order" -> saveOrder();
            case "/tax" -> remoteTax();
            default -> kept = buffer();
        }
    }

    static void serve(String folder) throws Exception {
        HikariConfig pool = new HikariConfig();
        pool.setJdbcUrl("jdbc:h2:mem:orders;DB_CLOSE_DELAY=-1");
        pool.setMaximumPoolSize(2);
        database = new HikariDataSource(pool);
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(folder);
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        tomcat.getConnector().setProperty("minSpareThreads", "50");
        var context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "all", new HttpServlet() {
            @Override
            protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
                try {
                    handle(request.getRequestURI());
                } catch (SQLException failure) {
                    throw new IOException(failure);
                }
            }
        });
        context.addServletMappingDecoded("/*", "all");
        tomcat.start();
        System.out.println("port=" + tomcat.getConnector().getLocalPort() + " ready");
        tomcat.getServer().await();
    }

    static void startClients(String address, int count, long rest, AtomicInteger answers) throws IOException {
        var url = URI.create(address).toURL();
        for (int client = 0; client < count; client++) {
            new Thread(() -> {
                while (true) {
                    try (var page = url.openStream()) {
                        page.readAllBytes();
                    } catch (IOException failure) {
                        throw new IllegalStateException(failure);
                    }
                    int answered = answers.incrementAndGet();
                    if (answered % 100 == 0) {
                        System.out.println(answered == 300 ? "ready" : "answers=" + answered + ".");
                    }
                    pause(rest);
                }
            }).start();
        }
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("serve")) {
            serve(args[1]);
            return;
        }
        String server = "http://127.0.0.1:" + args[1];
        AtomicInteger answers = new AtomicInteger();
        startClients(server + "/email", 1, 10, answers);
        startClients(server + "/audit", 5, 0, answers);
        startClients(server + "/reserve", 4, 0, answers);
        startClients(server + "/order", 5, 0, answers);
        startClients(server + "/tax", 1, 300, answers);
        startClients(server + "/buffer", 1, 20, answers);
    }
}
