import java.util.concurrent.Semaphore;
import java.util.concurrent.StructuredTaskScope;

/** The main thread owns a scope of 10 virtual threads, each of which owns one of 100 that wait. It needs JDK 25. */
public final class Scopes {
    private static final Semaphore STARTED = new Semaphore(0);

    static void waitInScope() {
        STARTED.release();
        new Semaphore(0).acquireUninterruptibly();
    }

    static void fork(int count, Runnable task) {
        try (var scope = StructuredTaskScope.open()) {
            for (int i = 0; i < count; i++) {
                scope.fork(task);
            }
            scope.join();
        } catch (Exception failure) {
            throw new IllegalStateException(failure);
        }
    }

    public static void main(String[] args) {
        new Thread(() -> {
            STARTED.acquireUninterruptibly(1000);
            System.out.println("ready");
        }).start();
        fork(10, () -> fork(100, Scopes::waitInScope));
    }
}
