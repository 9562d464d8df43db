import java.io.File;
import org.graalvm.visualvm.lib.jfluid.heap.Heap;
import org.graalvm.visualvm.lib.jfluid.heap.HeapFactory;
import org.graalvm.visualvm.lib.jfluid.heap.Instance;
import org.graalvm.visualvm.lib.jfluid.heap.JavaClass;

/**
 * What VisualVM's heap library makes of a dump: a line with each matching class and what its instances retain together, and
 * with "objects" one with each instance's id and retained size.
 *
 * <p>java HeapOracle DUMP REGEX [objects]
 */
public final class HeapOracle {
    public static void main(String[] args) throws Exception {
        Heap heap = HeapFactory.createHeap(new File(args[0]));
        for (JavaClass type : heap.getJavaClassesByRegExp(args[1])) {
            System.out.println(type.getName() + " " + type.getRetainedSizeByClass());
            if (args.length > 2) {
                for (Instance object : type.getInstances()) {
                    System.out.println(object.getInstanceId() + " " + object.getRetainedSize());
                }
            }
        }
    }
}
