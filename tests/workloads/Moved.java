import java.util.ArrayList;
import java.util.List;

/**
 * Runs a job on threads whose objects a collector has moved, and fills their old places with other strings.
 *
 * <p>java Moved once|often
 */
public final class Moved {
    private static volatile long sink;
    private static volatile Object decoy;
    private static volatile int round;

    static void job(int ownRound) {
        while (round == ownRound) {
            sink++;
        }
    }

    /** Gives what lies between the threads, so that their pages are nearly empty once that is dropped. */
    static List<byte[]> startThreads() {
        List<byte[]> ballast = new ArrayList<>();
        int ownRound = ++round;
        for (int index = 0; index < 3; index++) {
            Thread thread = new Thread(() -> job(ownRound), "worker-with-a-long-name-" + index);
            thread.start();
            for (int count = 0; count < 4000; count++) {
                ballast.add(new byte[1000]);
            }
        }
        return ballast;
    }

    static void makeDecoys(int count) {
        for (int index = 0; index < count; index++) {
            decoy = new String[] {new String("decoy"), new String("decoy"), new String("decoy")};
        }
    }

    public static void main(String[] args) throws InterruptedException {
        decoy = startThreads();
        System.gc();
        decoy = null;
        System.gc();
        makeDecoys(500_000);
        System.out.println("ready");
        while (args[0].equals("often")) {
            startThreads();
            makeDecoys(2_000_000);
        }
    }
}
