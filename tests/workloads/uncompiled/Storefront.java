import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.URI;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.catalina.startup.Tomcat;

/**
 * Tomcat on a free port of the loopback address, with four clients of its own.
 *
 * <p>java -cp TOMCAT_JARS Storefront.java FOLDER
 */
public final class Storefront {
    public static void main(String[] args) throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(args[0]);
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        var context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "prices", new HttpServlet() {
            @Override
            protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
                for (int i = 0; i < 20; i++) {
                    response.getWriter().printf("%s costs %.2f%n", request.getParameter("item"), i / 3.0);
                }
            }
        });
        context.addServletMappingDecoded("/*", "prices");
        tomcat.start();
        var address = URI.create("http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + "/?item=tea").toURL();
        AtomicInteger served = new AtomicInteger();
        for (int client = 0; client < 4; client++) {
            new Thread(() -> {
                while (true) {
                    try (var page = address.openStream()) {
                        page.readAllBytes();
                    } catch (IOException failure) {
                        throw new IllegalStateException(failure);
                    }
                    if (served.incrementAndGet() == 500) {
                        System.out.println("ready");
                    }
                }
            }, "client-" + client).start();
        }
    }
}
