import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

/**
 * Asks a server of its own over a blocking socket, as a JDBC driver does. With "slow", the answers to
 * `loadOrders` take three times as long as those to `loadUser`. Otherwise they come at once.
 *
 * <p>java RoundTrips [slow]
 */
public final class RoundTrips {
    public static void main(String[] args) throws IOException {
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        new Thread(() -> answer(server), "database").start();
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), server.getLocalPort());
        socket.setTcpNoDelay(true);
        int unit = args.length > 0 ? 10 : 0;
        System.out.println("ready");
        while (true) {
            loadOrders(socket, unit);
            loadUser(socket, unit);
        }
    }

    static void loadOrders(Socket socket, int unit) throws IOException {
        query(socket, 3 * unit);
    }

    static void loadUser(Socket socket, int unit) throws IOException {
        query(socket, unit);
    }

    static void query(Socket socket, int millis) throws IOException {
        socket.getOutputStream().write(millis);
        socket.getInputStream().read();
    }

    static void answer(ServerSocket server) {
        try (Socket socket = server.accept()) {
            for (int millis; (millis = socket.getInputStream().read()) >= 0; ) {
                if (millis > 0) {
                    Thread.sleep(millis);
                }
                socket.getOutputStream().write(1);
            }
        } catch (IOException | InterruptedException failure) {
            throw new IllegalStateException(failure);
        }
    }
}
