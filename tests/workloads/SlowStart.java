import java.io.IOException;

/**
 * A system class loader that prints "starting" and holds the JVM's start until a line comes on stdin.
 * By then the JVM catches SIGQUIT, but is not yet live.
 *
 * <p>java -Djava.system.class.loader=SlowStart Waiting
 */
public final class SlowStart extends ClassLoader {
    public SlowStart(ClassLoader parent) throws IOException {
        super(parent);
        System.out.println("starting");
        System.in.read();
    }
}
